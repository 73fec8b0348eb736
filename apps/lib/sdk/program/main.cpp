#include "sdk/program/main.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <new>
#include <optional>
#include <string>

#include "sdk/program/interrupt.hpp"
#include "yoke/jit.hpp"

namespace yoke::cli {
namespace {

// Every input stays open from its header to its data, and the usual soft limit is only 1024 files.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// If a standard stream is closed, the next file to be opened takes its descriptor and receives what
// is printed. So open /dev/null in its place, in the wrong direction, so that using it still fails.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
  }
}

}  // namespace

Failure attempt(const std::function<void()>& step) try {
  step();
  return {};
} catch (const InvalidArgument& error) {
  return {exit_bad_usage, error.what()};
} catch (const CompileError& error) {
  return {exit_failed, error.what(), true};
} catch (const std::bad_alloc&) {
  return {exit_failed, "out of memory"};
} catch (const std::exception& error) {
  return {exit_failed, error.what()};
} catch (...) {
  return {exit_failed, "the workload threw something that is not a std::exception"};
}

int answer(const std::function<Reply()>& work, const std::stop_token& stop) {
  hold_closed_streams();
  Reply reply;
  auto [status, cause, is_log] = attempt([&] {
    reply = work();
    print_err(reply.err);
    print_out(reply.out);
  });
  if (status == 0) return reply.status == 0 && reply.failed ? exit_failed : reply.status;
  if (status == exit_failed && stop.stop_requested()) cause.insert(0, "interrupted: ");
  print_err(is_log ? "yoke: " + cause + '\n' : complaint(cause));
  return status;
}

int run_main(int argc, char** argv, Program program) {
  // A file size limit must fail the write, so that it is reported and the temporary file removed.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  allow_many_files();
  const std::stop_source stop;
  std::optional<Interrupt> interrupt;
  return answer(
      [&] {
        interrupt.emplace(stop);
        return program({argv + 1, argv + argc}, stop.get_token());
      },
      stop.get_token());
}

}  // namespace yoke::cli

#include "framework/program/main.hpp"

#include <sys/resource.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <system_error>

#include "framework/program/interrupt.hpp"

namespace yoke::cli {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_bad_usage = 2;

bool put(std::FILE* stream, const std::string& text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

int complain(int status, const std::string& cause) {
  put(stderr, "yoke: " + cause + '\n');
  return status;
}

// Every input stays open from its header to its data, and the usual soft limit is only 1024 files.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int answer(const std::function<Reply()>& work, const std::stop_token& stop) {
  try {
    const Reply reply = work();
    put(stderr, reply.err);
    if (!put(stdout, reply.out)) {
      return complain(exit_failed,
                      "cannot write to stdout: " + std::generic_category().message(errno));
    }
    if (reply.status != 0) return reply.status;
    return reply.failed ? exit_failed : 0;
  } catch (const InvalidArgument& error) {
    return complain(exit_bad_usage, error.what());
  } catch (const std::bad_alloc&) {
    return complain(exit_failed, "out of memory");
  } catch (const std::exception& error) {
    const std::string prefix = stop.stop_requested() ? "interrupted: " : "";
    return complain(exit_failed, prefix + error.what());
  } catch (...) {
    return complain(exit_failed, "the workload threw something that is not a std::exception");
  }
}

int run_main(int argc, char** argv, Program program) {
  // A file size limit must fail the write, so that it is reported and the temporary file removed.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  allow_many_files();
  const Interrupt interrupt;
  return answer([&] { return program({argv + 1, argv + argc}, interrupt.token()); },
                interrupt.token());
}

}  // namespace yoke::cli

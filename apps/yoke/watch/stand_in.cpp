#include "watch/stand_in.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <set>

#include "yoke/detail/number.hpp"
#include "yoke/error.hpp"

namespace yoke::watch {
namespace {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
      throw Error("cannot make a pipe: " + io::errno_text());
    }
    from = io::Descriptor(ends[0]);
    to = io::Descriptor(ends[1]);
  }

  io::Descriptor from;
  io::Descriptor to;
};

template <class Item>
void write_item(const io::Descriptor& pipe, const Item& item) {
  // It fails only if the other process has gone, or is hundreds of signals behind.
  static_cast<void>(pipe.write_all({reinterpret_cast<const char*>(&item), sizeof item}));
}

sigset_t all_signals() {
  sigset_t signals;
  sigfillset(&signals);
  return signals;
}

sigset_t only_signal(int number) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, number);
  return signals;
}

[[noreturn]] void die_by(int number) {
  static_cast<void>(std::signal(number, SIG_DFL));
  const sigset_t signals = only_signal(number);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  static_cast<void>(raise(number));
  _exit(128 + number);
}

[[noreturn]] void stand_in_for(pid_t watcher, const io::Descriptor& signals,
                               const io::Descriptor& ending) {
  close_inherited_files();
  const sigset_t all = all_signals();
  int status = 0;
  while (waitpid(watcher, &status, WNOHANG) == 0) {
    siginfo_t info{};
    if (sigwaitinfo(&all, &info) > 0 && info.si_pid != watcher && info.si_pid != getpid()) {
      write_item(signals, info);
    }
  }
  if (int number = 0; ::read(ending.get(), &number, sizeof number) > 0) die_by(number);
  if (WIFSIGNALED(status)) die_by(WTERMSIG(status));
  _exit(WEXITSTATUS(status));
}

/// Whether the watcher got the stand-in's signal too, which is then used up.
bool came_to_both(const siginfo_t& theirs) {
  // A job's manager may signal its processes one by one.
  constexpr timespec patience{0, 20'000'000};
  const sigset_t signals = only_signal(theirs.si_signo);
  siginfo_t ours{};
  return sigtimedwait(&signals, &ours, &patience) > 0 && ours.si_pid == theirs.si_pid;
}

}  // namespace

StandIn::StandIn() : id_(getpid()) {
  Pipe signals;
  Pipe ending;
  const sigset_t all = all_signals();
  pthread_sigmask(SIG_SETMASK, &all, &first_mask_);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const pid_t watcher = fork();
  if (watcher < 0) throw Error("cannot start a process: " + io::errno_text());
  if (watcher != 0) stand_in_for(watcher, signals.to, ending.from);
  signals_ = std::move(signals.from);
  ending_ = std::move(ending.to);
  // A signal for all that are named "yoke" must not look like one for the group.
  prctl(PR_SET_NAME, "watcher");
  std::memset(program_invocation_name, ' ', std::strlen(program_invocation_name));
}

void StandIn::pass_signals(pid_t program, bool idle) {
  pollfd ready{.fd = signals_.get(), .events = POLLIN, .revents = 0};
  if (poll(&ready, 1, idle ? 1 : 0) <= 0) return;
  // Two signals of one number may have become one on their way to the watcher.
  std::set<int> for_the_group;
  siginfo_t info{};
  ssize_t size = 0;
  while ((size = ::read(signals_.get(), &info, sizeof info)) > 0) {
    if (came_to_both(info)) for_the_group.insert(info.si_signo);
    if (for_the_group.contains(info.si_signo) && getpgid(program) == getpgrp()) continue;
    if (info.si_code == SI_QUEUE) {
      sigqueue(program, info.si_signo, info.si_value);
    } else {
      kill(program, info.si_signo);
    }
  }
  if (size != 0) return;
  kill(program, SIGKILL);
  signals_ = {};
}

void StandIn::set_stopped(bool stopped) const {
  // If it was killed, its id may now be another's.
  if (getppid() == id_) kill(id_, stopped ? SIGSTOP : SIGCONT);
}

void StandIn::end_by(int signal) const { write_item(ending_, signal); }

void forget_group_signals() {
  const sigset_t all = all_signals();
  const timespec no_time{};
  while (sigtimedwait(&all, nullptr, &no_time) > 0) {
  }
}

void allow_interrupt() {
  forget_group_signals();
  const sigset_t signals = only_signal(SIGINT);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void close_inherited_files() {
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unreadable)) {
    const int file = detail::read_number<int>(entry.path().filename().native()).value_or(-1);
    // Those that this process opened are all closed by an exec, so none of them was inherited.
    if (file > STDERR_FILENO && fcntl(file, F_GETFD) == 0) close(file);
  }
  const io::Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing.get(), stream);
}

}  // namespace yoke::watch

// Programs that would notice if watching changed them: `watched_process NAME`.
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <map>
#include <string>

extern "C" [[gnu::weak]] double MPI_Wtime();
extern "C" [[gnu::weak]] void GOMP_barrier();
#pragma weak timespec_get

namespace {

void say(int number) {
  std::printf("%d\n", number);
  static_cast<void>(std::fflush(stdout));
}

/// Prints its id, and then each signal that it gets. The highest one ends it.
int signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  say(getpid());
  for (int number = 0; sigwait(&all, &number) == 0 && number != SIGRTMAX;) say(number);
  return 0;
}

int signals_in_own_group() {
  setpgid(0, 0);
  return signals();
}

/// Reads a clock while a child that does little else is stopped.
int pauses_child() {
  timespec time{};
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    while (getppid() == parent) {
      for (int count = 0; count < 100; ++count) clock_gettime(CLOCK_MONOTONIC, &time);
    }
    _exit(0);
  }
  for (int round = 0; round < 100; ++round) {
    usleep(200);
    kill(child, SIGSTOP);
    waitpid(child, nullptr, WUNTRACED);
    clock_gettime(CLOCK_MONOTONIC, &time);  // while it is stopped
    kill(child, SIGCONT);
  }
  kill(child, SIGKILL);
  return 0;
}

int weak_symbols() {
  std::printf("%d %d %d\n", MPI_Wtime != nullptr, GOMP_barrier != nullptr, timespec_get != nullptr);
  return 0;
}

/// Survives two SIGILLs of its own, makes a mark, and is killed by a third.
int own_sigill() {
  static sigjmp_buf back;
  struct sigaction action{};
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    say(info->si_signo);
    siglongjmp(back, 1);
  };
  static_cast<void>(std::signal(SIGILL, SIG_IGN));
  static_cast<void>(std::raise(SIGILL));
  sigaction(SIGILL, &action, nullptr);
  if (sigsetjmp(back, 0) == 0) __builtin_trap();  // NOLINT(*-setjmp-longjmp)
#if defined(__x86_64__)
  asm volatile(".byte 0x0F, 0x04, 0x41, 0x00" ::: "rax", "memory");  // the instruction
#endif
  say(0);
  __builtin_trap();
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, int (*)()> programs{{"signals", signals},
                                                  {"signals_in_own_group", signals_in_own_group},
                                                  {"pauses_child", pauses_child},
                                                  {"weak_symbols", weak_symbols},
                                                  {"own_sigill", own_sigill}};
  return programs.at(argv[1])();
}

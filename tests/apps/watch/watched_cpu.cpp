// Programs with marks and no GPU: `watched_cpu NAME`.
#include <dlfcn.h>
#include <gem5/m5ops.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <thread>

extern "C" double omp_get_wtime();  // The linter has no omp.h.

#if defined(__x86_64__)
// As libm5.a has it: the instruction, a return, and no unwind table.
extern "C" void raw_work_end(std::uint64_t work_id, std::uint64_t thread_id);
asm(".pushsection .text; raw_work_end: .byte 0x0F, 0x04, 0x5B, 0x00; ret; .popsection");
#endif

namespace {

int clocks() {
  timespec precise{};
  timeval coarse{};
  errno = EDOM;
  clock_gettime(CLOCK_REALTIME, &precise);             // clock_gettime
  const int base = timespec_get(&precise, TIME_UTC);   // timespec_get
  gettimeofday(&coarse, nullptr);                      // gettimeofday
  const auto wall = std::chrono::system_clock::now();  // std::chrono
  const bool errno_kept = errno == EDOM;
  const double open_mp = omp_get_wtime();  // omp_get_wtime
  const std::clock_t used = std::clock();  // clock
  const std::time_t seconds = std::chrono::system_clock::to_time_t(wall);
  const bool agree = coarse.tv_sec - precise.tv_sec < 60 && seconds - coarse.tv_sec < 60 &&
                     seconds >= precise.tv_sec && base == TIME_UTC && open_mp > 0 && used >= 0;

  // Neither CPU time nor the library's own reading is a mark.
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &precise);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable().wait_for(lock, std::chrono::milliseconds(1), [] { return false; });
  return errno_kept && agree ? 0 : 1;
}

int dumps() {
  for (int round = 1; round <= 3; ++round) {
    m5_reset_stats(0, 0);
    m5_work_begin(round, 0);
    for (int count = 0; count < round; ++count) std::thread([] {}).join();
    m5_work_end(round, 0);
    m5_dump_stats(0, 0);  // the dump
  }
  return 0;
}

int instructions() {
#if defined(__x86_64__)
  static_cast<void>(std::signal(SIGILL, [](int) { _exit(42); }));
  raw_work_end(7, 0);  // the function
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  raw_work_end(8, 0);
  pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
  asm volatile(".byte 0x0F, 0x04, 0x40, 0x00" ::: "rax", "memory");          // the instruction
  asm volatile(".byte 0x0F, 0x04, 0x71, 0x00" ::"D"(4L) : "rax", "memory");  // the hypercall
#endif
  __builtin_trap();
}

int forks() {
  if (fork() == 0) {
    dumps();
    _exit(0);
  }
  wait(nullptr);
  return dumps();
}

int crash() {
  dumps();
  std::abort();
}

/// Far more than the shared memory holds, from several threads and their signal handlers.
int flood() {
  static_cast<void>(std::signal(SIGALRM, [](int) {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
  }));
  ualarm(200, 200);
  const auto mark = [] {
    for (int count = 0; count < 50'000; ++count) m5_reset_stats(0, 0);  // the flood
  };
  const std::jthread first(mark);
  const std::jthread second(mark);
  return 0;
}

/// Leaves the probe by way of a signal's handler, many times, and then makes a mark.
int jumps() {
  static sigjmp_buf back;
  static volatile int count;
  static_cast<void>(std::signal(SIGALRM, [](int) { siglongjmp(back, 1); }));
  if (sigsetjmp(back, 1) != 0) count = count + 1;  // NOLINT(*-setjmp-longjmp)
  if (count < 200) ualarm(50, 0);
  while (count < 200) m5_reset_stats(0, 0);
  return dumps();
}

int loader_error() {
  const bool failed = dlopen("no such library", RTLD_NOW) == nullptr;
  static_cast<void>(std::clock());
  return failed && dlerror() != nullptr ? 0 : 1;  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, int (*)()> programs{{"clocks", clocks},
                                                  {"dumps", dumps},
                                                  {"instructions", instructions},
                                                  {"forks", forks},
                                                  {"crash", crash},
                                                  {"flood", flood},
                                                  {"jumps", jumps},
                                                  {"loader_error", loader_error}};
  return programs.at(argv[1])();
}

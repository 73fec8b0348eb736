#include "yoke/m5ops.hpp"

#include <pthread.h>

#include <csetjmp>
#include <csignal>
#include <mutex>
#include <utility>

#include "yoke/error.hpp"

namespace yoke {
namespace {

/// gem5's numbers for its pseudo-instructions.
enum class M5 : std::uint8_t {
  rpns = 0x07,  ///< Reads the simulated time, and changes nothing.
  reset_stats = 0x40,
  dump_stats = 0x41,
  dump_reset_stats = 0x42,
  work_begin = 0x5A,
  work_end = 0x5B,
};

/// The default of gem5's System.num_work_ids. A higher id ends the simulation.
constexpr std::uint64_t gem5_work_ids = 16;

// gem5 reads the arguments, and writes a result, as if the instruction were a C function.
// The memory clobber keeps the compiler from moving the program's work across it.

#if defined(__x86_64__)

template <M5 op>
void issue_m5(std::uint64_t first, std::uint64_t second) {
  asm volatile(".byte 0x0F, 0x04, %c0, 0x00"
               :
               : "i"(static_cast<int>(op)), "D"(first), "S"(second)
               : "rax", "memory");
}

#elif defined(__aarch64__)

template <M5 op>
void issue_m5(std::uint64_t first, std::uint64_t second) {
  register std::uint64_t x0 asm("x0") = first;
  register std::uint64_t x1 asm("x1") = second;
  asm volatile(".inst 0xFF000110 | (%c2 << 16)"
               : "+r"(x0)
               : "r"(x1), "i"(static_cast<int>(op))
               : "memory");
}

#else

template <M5 op>
void issue_m5(std::uint64_t /*first*/, std::uint64_t /*second*/) {
  throw Unsupported("m5ops exist only for x86-64 and arm64");
}

#endif

/// Sends SIGILL to a handler for as long as it lives, and then puts everything back.
class IllegalInstructionTrap {
 public:
  explicit IllegalInstructionTrap(void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    sigaction(SIGILL, &action, &previous_action_);
    // A blocked SIGILL would kill the process instead of reaching the handler.
    sigset_t illegal;
    sigemptyset(&illegal);
    sigaddset(&illegal, SIGILL);
    pthread_sigmask(SIG_UNBLOCK, &illegal, &previous_mask_);
  }
  IllegalInstructionTrap(const IllegalInstructionTrap&) = delete;
  IllegalInstructionTrap& operator=(const IllegalInstructionTrap&) = delete;
  ~IllegalInstructionTrap() {
    pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
    sigaction(SIGILL, &previous_action_, nullptr);
  }

 private:
  struct sigaction previous_action_{};
  sigset_t previous_mask_{};
};

bool under_simulator() {
  // A signal's handler belongs to the whole process, so probes take turns.
  static std::mutex mutex;
  static sigjmp_buf trapped;
  const std::scoped_lock lock(mutex);
  const IllegalInstructionTrap trap([](int) { siglongjmp(trapped, 1); });
  if (sigsetjmp(trapped, 1) != 0) return false;
  issue_m5<M5::rpns>(0, 0);
  return true;
}

}  // namespace

M5ops::M5ops(HookPoints points, Probe probe) : Hooks(std::move(points)) {
  if (probe == Probe::first && !under_simulator()) {
    throw Unsupported(
        "m5ops need the gem5 simulator, and this is not one: the processor refused the "
        "instruction. On hardware, use stats instead; they are dumped at the same points");
  }
}

void M5ops::work_begin(std::uint64_t work_id, std::uint64_t thread_id) {
  issue_m5<M5::work_begin>(work_id, thread_id);
}

void M5ops::work_end(std::uint64_t work_id, std::uint64_t thread_id) {
  issue_m5<M5::work_end>(work_id, thread_id);
}

void M5ops::work_begin_for(std::uint64_t run) { work_begin(run % gem5_work_ids, 0); }
void M5ops::work_end_for(std::uint64_t run) { work_end(run % gem5_work_ids, 0); }

// The arguments are a delay and a period: now, and once.
void M5ops::reset() { issue_m5<M5::reset_stats>(0, 0); }
void M5ops::dump() { issue_m5<M5::dump_stats>(0, 0); }
void M5ops::dump_reset() { issue_m5<M5::dump_reset_stats>(0, 0); }

}  // namespace yoke

#include "watch/probe/m5_trap.hpp"

#include <ucontext.h>

#include <csignal>
#include <ctime>

#include "watch/m5ops/gem5/hypercall_ids.h"
#include "watch/probe/next.hpp"
#include "watch/probe/python.hpp"
#include "watch/probe/send.hpp"

namespace yoke::watch {
namespace {

void mark(Hook hook, std::string_view name, std::uint64_t work_id = 0) {
  timespec used{};
  YOKE_NEXT(clock_gettime)(CLOCK_PROCESS_CPUTIME_ID, &used);
  const Time cpu_time = static_cast<Time>(used.tv_sec) * 1'000'000'000 + used.tv_nsec;
  send_from_here({.kind = Kind::mark, .hook = hook, .object = work_id, .amount = cpu_time}, name);
}

/// By default gem5 resets its stats at the one and dumps them at the other, as for a work item.
void hypercall(std::string_view name, std::uint64_t id) {
  if (id == M5_HYPERCALL_WORK_BEGIN) mark(Hook::work_begin, name);
  if (id == M5_HYPERCALL_WORK_END) mark(Hook::work_end, name);
}

}  // namespace

#define YOKE_M5_MARKS(form)                                                    \
  YOKE_EXPORT void m5_reset_stats##form(std::uint64_t, std::uint64_t) {        \
    mark(Hook::reset, "m5_reset_stats" #form);                                 \
  }                                                                            \
  YOKE_EXPORT void m5_dump_stats##form(std::uint64_t, std::uint64_t) {         \
    mark(Hook::dump, "m5_dump_stats" #form);                                   \
  }                                                                            \
  YOKE_EXPORT void m5_dump_reset_stats##form(std::uint64_t, std::uint64_t) {   \
    mark(Hook::dump_reset, "m5_dump_reset_stats" #form);                       \
  }                                                                            \
  YOKE_EXPORT void m5_work_begin##form(std::uint64_t work_id, std::uint64_t) { \
    mark(Hook::work_begin, "m5_work_begin" #form, work_id);                    \
  }                                                                            \
  YOKE_EXPORT void m5_work_end##form(std::uint64_t work_id, std::uint64_t) {   \
    mark(Hook::work_end, "m5_work_end" #form, work_id);                        \
  }                                                                            \
  YOKE_EXPORT void m5_hypercall##form(std::uint64_t id) { hypercall("m5_hypercall" #form, id); }

YOKE_M5_MARKS()
YOKE_M5_MARKS(_addr)
YOKE_M5_MARKS(_semi)

namespace {

bool trapping;
/// What the program believes that SIGILL does.
struct sigaction programs_action;

#if defined(__x86_64__)

/// The result of the operation with this number. Those that only gem5 can carry out give 0.
std::uint64_t carry_out(unsigned char operation, std::uint64_t argument) {
  switch (operation) {
    case 0x07:
      return now();  // m5_rpns
    case 0x40:
      m5_reset_stats(0, 0);
      break;
    case 0x41:
      m5_dump_stats(0, 0);
      break;
    case 0x42:
      m5_dump_reset_stats(0, 0);
      break;
    case 0x5A:
      m5_work_begin(argument, 0);
      break;
    case 0x5B:
      m5_work_end(argument, 0);
      break;
    case 0x71:
      m5_hypercall(argument);
      break;
    default:
      break;
  }
  return 0;
}

/// Does with a SIGILL what the program asked for. The trap stays, for a program that survives it.
void pass_on(siginfo_t* info, void* context) {
  const struct sigaction action = programs_action;
  const bool was_sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // An illegal instruction raises the signal again when this returns.
    YOKE_NEXT(signal)(SIGILL, SIG_DFL);
    if (was_sent) static_cast<void>(raise(SIGILL));
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) programs_action.sa_handler = SIG_DFL;
  pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(SIGILL, info, context);
  } else {
    action.sa_handler(SIGILL);
  }
}

// NOLINTBEGIN(performance-no-int-to-ptr): registers hold addresses.
void on_illegal_instruction(int /*signal*/, siginfo_t* info, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* code = reinterpret_cast<const unsigned char*>(registers[REG_RIP]);
  if (info->si_code <= 0 || code[0] != 0x0F || code[1] != 0x04) return pass_on(info, context);
  const KeepErrno keep;
  registers[REG_RIP] += 4;
  // libm5.a has no unwind tables, so its `ret` is carried out before the stack is walked.
  if (code[4] == 0xC3) {
    registers[REG_RIP] = *reinterpret_cast<const greg_t*>(registers[REG_RSP]);
    registers[REG_RSP] += sizeof(greg_t);
  }
  registers[REG_RAX] = static_cast<greg_t>(carry_out(code[2], registers[REG_RDI]));
}
// NOLINTEND(performance-no-int-to-ptr)

int install_trap(struct sigaction* previous) {
  struct sigaction action{};
  action.sa_sigaction = on_illegal_instruction;
  // The program's handler may leave by a jump, which would leave SIGILL blocked.
  action.sa_flags = SA_SIGINFO | SA_NODEFER | (programs_action.sa_flags & SA_RESTART);
  return YOKE_NEXT(sigaction)(SIGILL, &action, previous);
}

#else

int install_trap(struct sigaction* /*previous*/) { return -1; }

#endif

sighandler_t set_handler(sighandler_t handler, int flags) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  struct sigaction previous{};
  return sigaction(SIGILL, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

/// An instruction that raises a blocked signal ends the process.
const sigset_t* without_sigill(int how, const sigset_t* signals, sigset_t& room) {
  if (!trapping || how == SIG_UNBLOCK || signals == nullptr) return signals;
  room = *signals;
  sigdelset(&room, SIGILL);
  return &room;
}

}  // namespace

void trap_m5_instructions() { trapping = install_trap(&programs_action) == 0; }

// A crash reporter installs a handler for SIGILL along with those for other faults. These wrappers
// keep the probe's handler in front of it, so that it never sees an m5 instruction.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.

YOKE_EXPORT int sigaction(int number, const struct sigaction* action,
                          struct sigaction* previous) noexcept {
  if (number == SIGPIPE && action != nullptr) hook_python();
  if (number != SIGILL || !trapping) return YOKE_NEXT(sigaction)(number, action, previous);
  const struct sigaction before = programs_action;
  if (action != nullptr) programs_action = *action;
  if (previous != nullptr) *previous = before;
  return install_trap(nullptr);
}

YOKE_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  return number == SIGILL && trapping ? set_handler(handler, SA_RESTART)
                                      : YOKE_NEXT(signal)(number, handler);
}

/// It is `signal` in strict ISO C.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
YOKE_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  if (number != SIGILL || !trapping) return YOKE_NEXT(__sysv_signal)(number, handler);
  return set_handler(handler, static_cast<int>(SA_RESETHAND | SA_NODEFER));
}

YOKE_EXPORT int sigprocmask(int how, const sigset_t* signals, sigset_t* previous) noexcept {
  sigset_t room;
  return YOKE_NEXT(sigprocmask)(how, without_sigill(how, signals, room), previous);
}

YOKE_EXPORT int pthread_sigmask(int how, const sigset_t* signals, sigset_t* previous) noexcept {
  sigset_t room;
  return YOKE_NEXT(pthread_sigmask)(how, without_sigill(how, signals, room), previous);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace yoke::watch

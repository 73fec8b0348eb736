// A hand-over by one of libstdc++'s futures, which sleep on a futex, as its latches and atomics do.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdarg>

#include "watch/probe/next.hpp"
#include "watch/probe/send.hpp"

namespace yoke::watch {

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.

YOKE_EXPORT long syscall(long number, ...) noexcept {
  std::array<long, 6> words{};
  va_list given;
  va_start(given, number);
  for (long& word : words) word = va_arg(given, long);
  va_end(given);
  const bool counts =
      number == SYS_futex && order_matters() && !is_cuda_code(__builtin_return_address(0));
  const int operation = counts ? static_cast<int>(words[1]) & FUTEX_CMD_MASK : -1;

  if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET) tell(Kind::released, words[0]);
  const long result =
      YOKE_NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  if ((operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
      (result == 0 || errno == EAGAIN)) {
    tell(Kind::acquired, words[0]);
  }
  return result;
}

/// A promise stores its value by std::call_once, and only then makes its future ready. Nothing can
/// be seen of a thread that takes a future which is ready already.
YOKE_EXPORT int pthread_once(pthread_once_t* once, void (*action)()) {
  // Relaxed: it only saves an event where the action has run before.
  const bool may_be_promise = __atomic_load_n(once, __ATOMIC_RELAXED) == PTHREAD_ONCE_INIT &&
                              is_cxx_library_code(reinterpret_cast<const void*>(action));
  const int result = YOKE_NEXT(pthread_once)(once, action);
  if (may_be_promise) tell(Kind::offered, 0);
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace yoke::watch

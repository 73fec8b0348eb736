// The runtime's one way to sleep.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <ctime>

namespace yoke::detail {

/// The C library sleeps by clock_nanosleep, which ends a simulation in gem5's syscall emulation.
inline void nap(std::chrono::nanoseconds length) {
  if (length.count() <= 0) return;
  timespec left{length.count() / std::nano::den, length.count() % std::nano::den};
  while (syscall(SYS_nanosleep, &left, &left) != 0 && errno == EINTR) {
  }
}

}  // namespace yoke::detail

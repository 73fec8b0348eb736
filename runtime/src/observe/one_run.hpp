// The observers here keep the state of a single run, so each refuses a second one.
#pragma once

#include <atomic>

#include "base/on_exit.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {

/// Marks an observer as taken and calls `begin`. If that throws, the observer is free again.
template <class Begin>
void begin_only_run(std::atomic<bool>& observing, Begin begin) {
  // Acquire: `begin` must not overwrite state that the previous run's thread is still reading.
  if (observing.exchange(true, std::memory_order_acquire)) {
    throw InvalidArgument("this observer is already watching a run; give each run its own");
  }
  try {
    begin();
  } catch (...) {
    observing.store(false, std::memory_order_release);
    throw;
  }
}

/// Calls `end`, and frees the observer whether or not that throws.
template <class End>
void end_only_run(std::atomic<bool>& observing, End end) {
  // Release: pairs with the acquire above.
  const OnExit release([&] { observing.store(false, std::memory_order_release); });
  end();
}

}  // namespace yoke::detail

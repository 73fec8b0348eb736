// Durations as plain numbers.
#pragma once

#include <chrono>

#include "yoke/observer.hpp"

namespace yoke::detail {

inline double in_seconds(Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace yoke::detail

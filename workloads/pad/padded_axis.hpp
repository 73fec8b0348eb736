// What each mode puts where, along one axis. Both sides use it.
#pragma once

#include <cstdint>

#include "yoke/pad.hpp"

namespace yoke::detail {

/// Places along a padded axis that follow one another, as does the data that they hold.
struct PadRun {
  std::uint64_t from;  ///< An index into the data.
  std::uint64_t cells;
  int step;            ///< Of `from`: 1, 0 or -1.
  bool fills = false;  ///< They hold the constant, and no data.
};

struct PaddedAxis {
  std::uint64_t length;
  std::uint64_t before;
  std::uint64_t padded;

  [[nodiscard]] YOKE_HD PadRun run_at(std::uint64_t at, PadMode mode) const {
    const bool is_before = at < before;
    if (!is_before && at - before < length) return {at - before, length - (at - before), 1};
    const std::uint64_t left = (is_before ? before : padded) - at;
    if (mode == PadMode::constant) return {0, left, 0, true};
    if (mode == PadMode::edge || length == 1) return {is_before ? 0 : length - 1, left, 0};

    const std::uint64_t period =
        mode == PadMode::wrap ? length : 2 * (mode == PadMode::reflect ? length - 1 : length);
    const std::uint64_t turned = (is_before ? left - 1 : at - before) % period;
    const std::uint64_t phase = is_before ? period - 1 - turned : turned;
    const std::uint64_t cells = (phase < length ? length : period) - phase;
    return {phase < length ? phase : period - phase - (mode == PadMode::symmetric ? 1 : 0),
            cells < left ? cells : left, phase < length ? 1 : -1};
  }
};

}  // namespace yoke::detail

// Widens IEEE 754 half precision.
#pragma once

#define IMATH_HALF_NO_LOOKUP_TABLE  // The table is in a library that yoke does not link.
#include <Imath/half.h>

#include <cstdint>
#include <span>
#include <vector>

namespace yoke::io {

/// The float for each pattern of 16 bits. A table is faster than converting each sample.
inline std::span<const float> widened_halves() {
  static const std::vector<float> table = [] {
    std::vector<float> floats(std::size_t{1} << 16);
    for (std::size_t bits = 0; bits < floats.size(); ++bits) {
      floats[bits] = imath_half_to_float(static_cast<std::uint16_t>(bits));
    }
    return floats;
  }();
  return table;
}

}  // namespace yoke::io

// Widens IEEE 754 half precision.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace yoke::io {

/// The float for each pattern of 16 bits. A table is faster than the compiler's own conversion.
inline std::span<const float> widened_halves() {
  static const std::vector<float> table = [] {
    std::vector<float> floats(std::size_t{1} << 16);
    for (std::size_t bits = 0; bits < floats.size(); ++bits) {
      floats[bits] = std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits));
    }
    return floats;
  }();
  return table;
}

}  // namespace yoke::io

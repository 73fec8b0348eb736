// Widens IEEE 754 half precision.
#pragma once

#include <bit>
#include <cstdint>

namespace yoke::io {

/// Exact, for subnormals, infinities and NaNs too.
inline float widen_half(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16U;
  const std::uint32_t exponent = (half & 0x7c00U) >> 10U;
  const std::uint32_t fraction = half & 0x3ffU;
  if (exponent == 0) {
    const float subnormal = static_cast<float>(fraction) * 0x1p-24F;
    return sign != 0 ? -subnormal : subnormal;
  }
  const std::uint32_t rebiased = exponent == 31 ? 255 : exponent - 15 + 127;
  return std::bit_cast<float>(sign | rebiased << 23U | fraction << 13U);
}

}  // namespace yoke::io

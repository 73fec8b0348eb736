// Division of an index by an axis's length, for which a GPU has no instruction.
#pragma once

#include <bit>
#include <cstdint>

#include "yoke/range.hpp"

namespace yoke::detail {

/// Takes the place along an axis off an index. A GPU divides 32-bit numbers much sooner.
YOKE_HD inline std::uint64_t take_place(std::uint64_t& index, std::uint64_t length) {
  const std::uint64_t whole = index;
  index = (whole | length) >> 32 == 0
              ? static_cast<std::uint32_t>(whole) / static_cast<std::uint32_t>(length)
              : whole / length;
  return whole - index * length;
}

/// The same by a multiplication (Granlund and Montgomery, 1994), for indices and lengths below
/// `limit`.
class Divisor {
 public:
  static constexpr std::uint64_t limit = std::uint64_t{1} << 31;

  Divisor() = default;
  explicit Divisor(std::uint64_t length) {
    if (length == 0 || length >= limit) return;
    length_ = static_cast<std::uint32_t>(length);
    shift_ = std::bit_width(length_ - 1);
    factor_ =
        static_cast<std::uint32_t>((((std::uint64_t{1} << shift_) - length) << 32) / length + 1);
  }

  YOKE_HD std::uint32_t take_place(std::uint32_t& index) const {
    const std::uint32_t whole = index;
    index = (static_cast<std::uint32_t>(std::uint64_t{whole} * factor_ >> 32) + whole) >> shift_;
    return whole - index * length_;
  }

 private:
  std::uint32_t length_ = 1;
  std::uint32_t factor_ = 1;
  std::uint32_t shift_ = 0;
};

}  // namespace yoke::detail

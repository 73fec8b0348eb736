// The benchmark's data: a seeded stretch, repeated. Gigabytes of it are quick to make and to check.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "yoke/view.hpp"

namespace yoke::bench {

enum class Distribution : std::uint8_t {
  uniform,
  constant,
  photo,  ///< Neighbours are close, as in a photograph: slow drift, a little noise, a few edges.
};

std::string_view name(Distribution distribution);

/// Floats lie in [0, 1), and unsigned integers span their type.
class Pattern {
 public:
  /// In elements. A prime, so that data read from the wrong place does not pass for the right.
  static constexpr std::uint64_t period = 1'000'003;

  explicit Pattern(DType dtype, Distribution distribution = Distribution::uniform);

  /// The start of the first period.
  [[nodiscard]] View first(std::uint64_t count) const { return {bytes_.data(), count, dtype_}; }

  /// Writes the first `size` bytes of the endless sequence.
  void fill(void* to, std::uint64_t size) const;
  /// Whether `data` holds its `size` bytes from `offset` on.
  [[nodiscard]] bool matches(const void* data, std::uint64_t offset, std::uint64_t size) const;

 private:
  DType dtype_;
  std::vector<std::byte> bytes_;
};

}  // namespace yoke::bench

// The CPU's histogram of raw bytes.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "simd.hpp"

namespace yoke::detail {

using ByteCounts = std::array<std::uint32_t, 256>;

class ByteCounter {
 public:
  /// The bytes that it best takes at once, when they are made on the fly.
  static constexpr std::size_t batch_size = 3840;

  virtual ~ByteCounter() = default;
  virtual void add(std::span<const std::uint8_t> bytes) = 0;
  /// How often each value has occurred, modulo 2^32.
  [[nodiscard]] virtual ByteCounts counts() const = 0;
};

std::unique_ptr<ByteCounter> make_byte_counter(Isa isa);

/// Needs Isa::avx512_gfni.
std::unique_ptr<ByteCounter> make_bit_matrix_counter();

}  // namespace yoke::detail

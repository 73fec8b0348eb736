// The CPU's histogram of raw bytes.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "simd.hpp"

namespace yoke::detail {

using ByteCounts = std::array<std::uint32_t, 256>;

/// How often each value occurs in fewer than 2^32 bytes.
ByteCounts count_bytes(std::span<const std::uint8_t> bytes, Isa isa);

/// Needs Isa::avx512_gfni.
ByteCounts count_bytes_by_bit_matrix(std::span<const std::uint8_t> bytes);

}  // namespace yoke::detail

// The CPU's loops, compiled once for each instruction set. All give the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "reduce/arithmetic.hpp"

namespace yoke::detail {

/// The most that sum_floats takes. A kernel keeps a double for each leaf of it in shared memory.
inline constexpr std::uint64_t max_reduce_task_bytes = std::uint64_t{16} << 20;

double sum_floats(std::span<const std::byte> task, DType dtype);
KeySum sum_keys(std::span<const std::byte> elements, DType dtype);
KeyBounds bound_keys(std::span<const std::byte> elements, DType dtype);

}  // namespace yoke::detail

// Uses of for_each and transform_reduce. They are compiled by nvcc where there is one, and kept
// apart from the tests because it is slow on GoogleTest.
#pragma once

#include <cstdint>
#include <span>

#include "yoke/algorithm.hpp"

namespace yoke::test {

/// Adds i + 1 to the cell of each index i. The first index has `cells[0]`.
Report mark_indices(Runtime& runtime, Range indices, std::uint64_t* cells,
                    const LoopOptions& options, const RunOptions& run);

/// `init` plus the square of each index, modulo 2^64.
TransformReduceRun<std::uint64_t> sum_squares(Runtime& runtime, Range indices, std::uint64_t init,
                                              const LoopOptions& options, const RunOptions& run);

/// Not a multiple of four bytes, and its default is no identity of the join.
struct Lowest {
  std::int16_t value = 0;
  std::uint16_t index = 0;
  std::uint16_t visits = 0;
};

/// The least of `values`, and the first place that has it. Both join and transform are lambdas.
Lowest find_lowest(Runtime& runtime, std::span<const std::int16_t> values, const RunOptions& run);

}  // namespace yoke::test

// A GPU's total, into which its blocks merge theirs in any order.
#pragma once

#include <span>

#include "reduce/core.hpp"

namespace yoke::detail {

/// Makes a total on the GPU that is added to `core` when the run succeeds.
template <class Total>
Total* collected_total(ReduceCore& core, GpuContext& gpu) {
  const DeviceSpan<Total> total = gpu.zeroed<Total>(1);
  gpu.collect(total, [&core](std::span<const Total> result) { core.add(result.front()); });
  return total.data();
}

__device__ inline unsigned long long* atomic_word(std::uint64_t& word) {
  return reinterpret_cast<unsigned long long*>(&word);
}

__device__ inline void add_atomically(double& total, double sum) { atomicAdd(&total, sum); }

// Whoever makes the low word wrap carries the one.
__device__ inline void add_atomically(KeySum& total, KeySum sum) {
  const KeySum before = KeySum::of(atomicAdd(atomic_word(total.low), sum.low));
  const std::uint64_t high = JoinTotals{}(before, sum).high;
  if (high != 0) atomicAdd(atomic_word(total.high), high);
}

__device__ inline void add_atomically(KeyBounds& total, KeyBounds bounds) {
  atomicMax(atomic_word(total.not_least), bounds.not_least);
  atomicMax(atomic_word(total.greatest), bounds.greatest);
}

}  // namespace yoke::detail

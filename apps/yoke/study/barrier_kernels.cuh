// Five kernels that compute one sum, and differ only in how the blocks synchronize.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>

#include "study/barrier_bench.hpp"
#include "yoke/block.cuh"
#include "yoke/collective.cuh"

namespace yoke::study {

/// What the blocks of one round share. It starts as zeros.
struct SumState {
  unsigned arrived;
  unsigned locked;
  std::uint64_t total;
};

struct GridSum {
  /// Thread t adds (t + 1) * weight. Each round has its own weight, so a stale read gives a wrong
  /// sum.
  std::uint64_t weight;
  SumState* state;
  std::uint64_t* block_totals;
  /// Set by the first spin to time out. It ends all later ones too.
  unsigned* gave_up;
};

/// Far beyond any healthy wait, and short of a desktop's watchdog.
inline constexpr std::uint64_t spin_timeout_ns = 1'500'000'000;

/// Goes to memory, and not to a register or this multiprocessor's cache.
template <class T>
__device__ volatile T& as_volatile(T& word) {
  return word;
}

/// False if it gave up.
template <class Condition>
__device__ bool bounded_spin(const GridSum& round, Condition holds) {
  // Reading the clock and the flag in each turn would slow the spin that is being timed.
  constexpr unsigned turns_per_check = 1024;
  const std::uint64_t begin = detail::CudaMachine::nanoseconds();
  for (unsigned turn = 1; !holds(); ++turn) {
    if (turn % turns_per_check != 0) continue;
    if (as_volatile(*round.gave_up) != 0 ||
        detail::CudaMachine::nanoseconds() - begin > spin_timeout_ns) {
      atomicExch(round.gave_up, 1);
      return false;
    }
  }
  return true;
}

__device__ inline std::uint64_t block_sum(std::uint64_t term) {
  return block_reduce(term, [](std::uint64_t left, std::uint64_t right) { return left + right; });
}

/// Run by one block, once all the `blocks` have stored their totals.
__device__ inline void sum_block_totals(const GridSum& round, unsigned blocks) {
  std::uint64_t sum = 0;
  for (unsigned i = threadIdx.x; i < blocks; i += blockDim.x)
    sum += as_volatile(round.block_totals[i]);
  sum = block_sum(sum);
  if (threadIdx.x == 0) round.state->total = sum;
}

/// Counts this block in, and returns how many came before it. One thread calls it.
__device__ inline unsigned arrive(const GridSum& round) {
  __threadfence();  // Or another block could see the arrival before this block's total.
  return atomicAdd(&round.state->arrived, 1);
}

/// Tells the whole block whether thread 0 has seen every block arrive.
__device__ inline bool all_arrived(bool seen) {
  if (seen) __threadfence();  // Or the reads of the totals could overtake that of the counter.
  return __syncthreads_or(seen) != 0;
}

__device__ inline void add_under_lock(const GridSum& round, std::uint64_t sum) {
  SumState& state = *round.state;
  if (!bounded_spin(round, [&] { return atomicCAS(&state.locked, 0, 1) == 0; })) return;
  __threadfence();  // Or the read could come before the last holder's write.
  as_volatile(state.total) = as_volatile(state.total) + sum;
  __threadfence();  // Or the next holder could get the lock before the write.
  atomicExch(&state.locked, 0);
}

template <GridSync Sync>
__global__ void __launch_bounds__(1024) grid_sum(GridSum round) {
  const std::uint64_t thread = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::uint64_t sum = block_sum((thread + 1) * round.weight);
  const bool is_leader = threadIdx.x == 0;
  if (is_leader && Sync != GridSync::lock) round.block_totals[blockIdx.x] = sum;

  if constexpr (Sync == GridSync::last_block) {
    if (all_arrived(is_leader && arrive(round) == gridDim.x - 1))
      sum_block_totals(round, gridDim.x);
  } else if constexpr (Sync == GridSync::cooperative) {
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0) sum_block_totals(round, gridDim.x);
  } else if constexpr (Sync == GridSync::spin) {
    if (is_leader) arrive(round);
    const auto complete = [&] { return as_volatile(round.state->arrived) == gridDim.x; };
    const bool met = all_arrived(is_leader && bounded_spin(round, complete));
    if (met && blockIdx.x == 0) sum_block_totals(round, gridDim.x);
  } else if constexpr (Sync == GridSync::lock) {
    if (is_leader) add_under_lock(round, sum);
  }
}

static __global__ void __launch_bounds__(1024) finish_sum(GridSum round, unsigned blocks) {
  sum_block_totals(round, blocks);
}

}  // namespace yoke::study

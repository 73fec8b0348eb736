// The vote kernel. nvcc compiles this file ahead of time, and NVRTC compiles its text.
#pragma once

#include <cstdint>

#include "shared_tile.cuh"
#include "yoke/block.cuh"
#include "yoke/collective.cuh"

namespace yoke::detail {

/// A larger tile keeps more loads in flight, but lets fewer blocks share a multiprocessor.
inline constexpr unsigned vote_tile_bytes = 32 * 1024;

enum class WarpVote : std::uint8_t { any, all, ballot };

template <class Word>
struct VoteBody {
  std::uint64_t task_groups;
  Word nonzero_bits;
  WarpVote op;

  __device__ void operator()(Block& block) const {
    constexpr unsigned tile_size = vote_tile_bytes / sizeof(Word);
    const std::uint64_t size = block.input_size<Word>();
    auto* const answers = block.data<std::uint32_t>(0);
    for (std::uint64_t first = 0; first < size; first += tile_size) {
      const auto count = static_cast<unsigned>(size - first < tile_size ? size - first : tile_size);
      const Word* const tile = load_shared_tile(block.input<Word>() + first, count);
      vote_on_tile(tile, count, answers + block.task() * task_groups + first / warp_threads);
      __syncthreads();  // The next load overwrites the tile.
    }
  }

  /// A warp votes on 32 groups in turn and lane i keeps the i-th answer, so they leave as one line.
  __device__ void vote_on_tile(const Word* tile, unsigned count, std::uint32_t* out) const {
    const unsigned lane = threadIdx.x % warp_threads;
    const unsigned groups = (count + warp_threads - 1) / warp_threads;
    for (unsigned first = threadIdx.x - lane; first < groups; first += blockDim.x) {
      const unsigned turns = min(warp_threads, groups - first);
      std::uint32_t kept = 0;
      for (unsigned turn = 0; turn < turns; ++turn) {
        const unsigned index = (first + turn) * warp_threads + lane;
        const bool present = index < count;
        const std::uint32_t answer = vote(present, present && (tile[index] & nonzero_bits) != 0);
        if (lane == turn) kept = answer;
      }
      if (lane < turns) out[first + lane] = kept;
    }
  }

  /// Every lane votes. One past the end of the data casts the vote that changes nothing.
  __device__ std::uint32_t vote(bool present, bool truth) const {
    if (op == WarpVote::any) return __any_sync(all_lanes, truth) != 0;
    if (op == WarpVote::all) return __all_sync(all_lanes, truth || !present) != 0;
    return __ballot_sync(all_lanes, truth);
  }
};

}  // namespace yoke::detail

// Moves a tile between global and shared memory in whole, aligned cache lines, wherever it starts.
// Across PCIe a narrow or straddling access costs as much as a full one. NVRTC compiles this too.
#pragma once

#include <cstdint>

#include "yoke/block.cuh"

namespace yoke::detail {

inline constexpr unsigned all_lanes = 0xffffffff;

/// The shared memory that a tile needs beyond its own size.
inline constexpr unsigned tile_slack_bytes = 2 * sizeof(uint4);

/// A stretch of global memory: elements up to a cache line's start, vectors, and elements again.
template <class Word>
struct TileParts {
  static constexpr unsigned line_bytes = 128;
  static constexpr unsigned per_vector = sizeof(uint4) / sizeof(Word);

  __device__ TileParts(const Word* global, unsigned count) {
    const auto to_line = (0 - reinterpret_cast<std::uintptr_t>(global)) % line_bytes;
    head = min(count, static_cast<unsigned>(to_line / sizeof(Word)));
    vectors = (count - head) / per_vector;
    singles = count - vectors * per_vector;
  }

  /// Copies the elements on both sides of the vectors.
  __device__ void copy_singles(Word* to, const Word* from) const {
    for (unsigned single = threadIdx.x; single < singles; single += blockDim.x) {
      const unsigned index = single < head ? single : single + vectors * per_vector;
      to[index] = from[index];
    }
  }

  unsigned head;
  unsigned vectors;
  unsigned singles;
};

/// Copies `count` elements into Block::shared, `offset` bytes in, which is a multiple of 16, and
/// returns where they are. All the block's threads call it; it ends with a barrier.
template <class Word>
__device__ Word* load_shared_tile(const Word* from, unsigned count, unsigned offset = 0) {
  // Loads in flight for each thread. More hide more of the link's latency, at 4 registers each.
  constexpr unsigned batch = 4;
  const TileParts<Word> parts(from, count);
  const auto skew = reinterpret_cast<std::uintptr_t>(from) % sizeof(uint4) / sizeof(Word);
  Word* const tile = &Block::shared<Word>()[offset / sizeof(Word) + skew];
  for (unsigned first = threadIdx.x; first < parts.vectors; first += batch * blockDim.x) {
    uint4 loaded[batch];
#pragma unroll
    for (unsigned step = 0; step < batch; ++step) {
      const unsigned index = first + step * blockDim.x;
      if (index < parts.vectors) {
        loaded[step] = reinterpret_cast<const uint4*>(from + parts.head)[index];
      }
    }
#pragma unroll
    for (unsigned step = 0; step < batch; ++step) {
      const unsigned index = first + step * blockDim.x;
      if (index < parts.vectors) reinterpret_cast<uint4*>(tile + parts.head)[index] = loaded[step];
    }
  }
  parts.copy_singles(tile, from);
  __syncthreads();
  return tile;
}

/// Copies the first `count` elements of a loaded tile to `to`. All the block's threads call it.
template <class Word>
__device__ void store_shared_tile(Word* to, const Word* tile, unsigned count) {
  const TileParts<Word> parts(to, count);
  // The vectors are aligned at `to` but not in the tile, so each is cut out of five aligned words.
  const auto* const bytes = reinterpret_cast<const char*>(tile + parts.head);
  const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(bytes) % 4);
  const unsigned shift = 8 * skew;
  for (unsigned index = threadIdx.x; index < parts.vectors; index += blockDim.x) {
    // NOLINTNEXTLINE(bugprone-implicit-widening-*): within shared memory.
    const unsigned* const words = reinterpret_cast<const unsigned*>(bytes - skew) + 4 * index;
    reinterpret_cast<uint4*>(to + parts.head)[index] = make_uint4(
        __funnelshift_r(words[0], words[1], shift), __funnelshift_r(words[1], words[2], shift),
        __funnelshift_r(words[2], words[3], shift), __funnelshift_r(words[3], words[4], shift));
  }
  parts.copy_singles(to, tile);
}

}  // namespace yoke::detail

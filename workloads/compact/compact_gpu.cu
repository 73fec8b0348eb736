#include <span>

#include "compact/core.hpp"
#include "shared_tile.cuh"
#include "strided/element_map.hpp"
#include "yoke/collective.cuh"
#include "yoke/compact.hpp"
#include "yoke/kernel.cuh"

namespace yoke {
namespace detail {

/// Moves the kept elements of a tile in shared memory to its start, and returns their number.
/// All the block's threads call it; it ends with a barrier.
template <class Word>
__device__ unsigned close_gaps(Word* tile, unsigned count, const DropRule& rule) {
  // Elements for each thread in a round. More take fewer barriers, and more registers.
  constexpr unsigned batch = 8;
  __shared__ unsigned warp_counts[1024 / warp_threads];
  const unsigned lane = threadIdx.x % warp_threads;
  const unsigned warp = threadIdx.x / warp_threads;
  unsigned kept = 0;
  for (unsigned round = 0; round < count; round += batch * blockDim.x) {
    Word elements[batch];
    unsigned ballots[batch];
    unsigned warp_count = 0;
#pragma unroll
    for (unsigned step = 0; step < batch; ++step) {
      const unsigned index = round + (warp * batch + step) * warp_threads + lane;
      elements[step] = index < count ? tile[index] : Word{};
      ballots[step] = __ballot_sync(all_lanes, index < count && rule.keeps(elements[step]));
      warp_count += __popc(ballots[step]);
    }
    if (lane == 0) warp_counts[warp] = warp_count;
    __syncthreads();  // The round is in registers, so its place in the tile may be overwritten.

    unsigned next = 0;
    for (unsigned other = 0; other < blockDim.x / warp_threads; ++other) {
      if (other == warp) next = kept;
      kept += warp_counts[other];
    }
#pragma unroll
    for (unsigned step = 0; step < batch; ++step) {
      const unsigned rank = __popc(ballots[step] & ((1U << lane) - 1));
      if ((ballots[step] >> lane & 1) != 0) tile[next + rank] = elements[step];
      next += __popc(ballots[step]);
    }
    __syncthreads();  // The next round overwrites the counts.
  }
  return kept;
}

/// Joins two stretches of tiles. A total in the nearer one covers the farther one already.
struct JoinBackwards {
  __device__ Kept operator()(Kept nearer, Kept farther) const {
    return nearer.is_total ? nearer : Kept{nearer.elements + farther.elements, farther.is_total};
  }
};

/// How many elements the tiles before the block's keep. It is no total if the run is aborted.
__device__ inline Kept look_back(Block& block) {
  // Flags read at once. A wider window takes fewer trips across the link, but more of its capacity.
  constexpr unsigned widest_window = 128;
  const unsigned window = min(widest_window, blockDim.x);
  const JoinBackwards join;
  Kept sum{0, false};
  for (std::uint64_t end = block.task(); end != 0 && !sum.is_total;) {
    const Range tiles{end > window ? end - window : 0, end};
    if (!block.wait(tiles)) return {0, false};
    const Kept own =
        Kept::from(threadIdx.x < tiles.size() ? block.value(end - 1 - threadIdx.x) : 0);
    sum = join(sum, block_reduce(own, join));
    end = tiles.begin;
  }
  return {sum.elements, true};
}

template <class Word>
struct CompactBody {
  Word* data;
  bool has_source;  ///< It is the first of the plan's uses.
  std::uint64_t size;
  std::uint64_t tile_size;
  DropRule rule;
  std::uint64_t* result;  ///< The last tile's Kept::value.
  bool is_mapped;         ///< The source is not packed, and its elements are found by the `map`.
  ElementMap map;

  /// It ends with a barrier.
  __device__ Word* load(const Block& block, std::uint64_t first, unsigned count) const {
    if (!is_mapped)
      return load_shared_tile((has_source ? block.data<const Word>(0) : data) + first, count);
    map.read_tile(Block::shared<Word>(), block.data<const std::byte>(0), first, count);
    __syncthreads();
    return Block::shared<Word>();
  }

  __device__ void operator()(Block& block) const {
    const Range source = items_of({block.task(), block.task() + 1}, tile_size, size);
    const auto loaded = static_cast<unsigned>(source.size());
    Word* const tile = load(block, source.begin, loaded);
    const unsigned count = close_gaps(tile, loaded, rule);
    block.publish(Kept{count, false}.value());

    const Kept before = look_back(block);
    if (!before.is_total) return;
    const Kept total{before.elements + count, true};
    block.publish(total.value());

    // Until something is dropped, every element is in its place already.
    if (has_source || total.elements != source.end)
      store_shared_tile(data + before.elements, tile, count);
    if (source.end == size && threadIdx.x == 0) *result = total.value();
  }
};

}  // namespace detail

Kernel Compaction::gpu(GpuContext& gpu) {
  const DeviceSpan<std::uint64_t> result = gpu.zeroed<std::uint64_t>(1);
  gpu.collect(result, [core = core_](std::span<const std::uint64_t> values) {
    const auto last = detail::Kept::from(values[0]);
    if (last.is_total) core->kept = last.elements;
  });
  return detail::dispatch_word(core_->buffer.dtype, [&](auto word) {
    using Word = decltype(word);
    const detail::CompactBody<Word> body{
        .data = static_cast<Word*>(core_->buffer.data),
        .has_source = core_->source.has_value(),
        .size = core_->buffer.size,
        .tile_size = core_->tile_size,
        .rule = core_->rule,
        .result = result.data(),
        .is_mapped = core_->source && !core_->source->is_packed(),
        .map = detail::ElementMap(core_->source.value_or(Strided(core_->buffer)))};
    return kernel(body,
                  {.shared_bytes = core_->tile_size * sizeof(Word) + detail::tile_slack_bytes});
  });
}

}  // namespace yoke

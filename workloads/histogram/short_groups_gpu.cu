#include <bit>

#include "histogram/short_groups.hpp"
#include "reduce/arithmetic.hpp"
#include "yoke/kernel.cuh"

namespace yoke::detail {
namespace {

/// A block sorts the keys of a task's groups side by side in shared memory, by a bitonic network.
/// Each group is filled up to a power of two with the greatest key.
template <class Word>
struct SortGroups {
  ElementMap map;
  const std::byte* memory;
  KeyCode code;
  Word infinity;  ///< Its bits, or 0 for an integer type.
  std::uint64_t groups;
  unsigned task_groups;
  unsigned length;
  unsigned shift;  ///< A group has 2 to this power of places.
  const std::uint64_t* ranks;
  unsigned rank_count;
  unsigned results_use;

  __device__ void operator()(Block& block) const {
    const Range own = items_of({block.task(), block.task() + 1}, task_groups, groups);
    const auto count = static_cast<unsigned>(own.size());
    Word* const keys = Block::shared<Word>();
    for (unsigned place = threadIdx.x; place < count << shift; place += blockDim.x) {
      const unsigned within = place & ((1U << shift) - 1);
      Word bits[1];
      map.read(bits, memory, [&](unsigned /*only*/) {
        return (own.begin + (place >> shift)) * length + min(within, length - 1);
      });
      keys[place] = within < length ? code.key(bits[0]) : static_cast<Word>(~Word{0});
    }
    __syncthreads();
    for (unsigned run = 1; run < 1U << shift; run *= 2) {
      for (unsigned half = run; half != 0; half /= 2)
        order(keys, count << shift, half, half == run);
    }
    Word* const results = block.data<Word>(results_use) + own.begin * rank_count;
    for (std::uint64_t at = threadIdx.x; at < own.size() * rank_count; at += blockDim.x) {
      std::uint64_t group = at;
      const std::uint64_t rank = ranks[take_place(group, rank_count)];
      const Word* const sorted = keys + (group << shift);
      const bool has_nan = is_nan(sorted[0]) || is_nan(sorted[length - 1]);
      results[at] =
          has_nan ? static_cast<Word>(infinity | infinity >> 1) : code.bits_of(sorted[rank]);
    }
  }

  /// Puts each key of a lower half in order with its twin in the upper, or with its mirror image.
  __device__ static void order(Word* keys, unsigned places, unsigned half, bool mirrors) {
    for (unsigned pair = threadIdx.x; pair < places / 2; pair += blockDim.x) {
      const unsigned low = 2 * pair - (pair & (half - 1));
      const unsigned high = low ^ (mirrors ? 2 * half - 1 : half);
      const Word first = keys[low];
      const Word second = keys[high];
      if (first <= second) continue;
      keys[low] = second;
      keys[high] = first;
    }
    __syncthreads();
  }

  __device__ bool is_nan(Word key) const {
    return static_cast<Word>(code.bits_of(key) & code.magnitude_bits) > infinity;
  }
};

}  // namespace

Kernel ShortGroupsOnGpu::gpu(GpuContext& gpu) const {
  const DType dtype = results_.dtype;
  const std::uint64_t places = task_groups_ * std::bit_ceil(length_);
  return dispatch_word(dtype, [&]<class Word>(Word) {
    return kernel(
        SortGroups<Word>{.map = feed_.map(),
                         .memory = feed_.memory(),
                         .code = KeyCode(dtype),
                         .infinity = static_cast<Word>(is_float(dtype) ? infinity_bits(dtype) : 0),
                         .groups = groups_,
                         .task_groups = static_cast<unsigned>(task_groups_),
                         .length = static_cast<unsigned>(length_),
                         .shift = static_cast<unsigned>(std::bit_width(length_ - 1)),
                         .ranks = gpu.upload(ranks_).data(),
                         .rank_count = static_cast<unsigned>(ranks_.size()),
                         .results_use = results_use_},
        {.block_threads = places > 2048 ? 1024U : 256U, .shared_bytes = places * sizeof(Word)});
  });
}

}  // namespace yoke::detail

#include <algorithm>
#include <cstring>
#include <functional>

#include "reduce/along.hpp"
#include "yoke/collective.cuh"
#include "yoke/detail/share_out.hpp"
#include "yoke/kernel.cuh"

namespace yoke::detail {
namespace {

/// Where a GPU keeps what it finds, if its tasks do not write the results.
struct AlongScratch {
  std::byte* joined = nullptr;  ///< The results, unless the host joins the totals.
  std::byte* totals = nullptr;  ///< Unless each is a result.
  unsigned* found = nullptr;    ///< With both: how many totals each node has been brought.
  std::uint64_t nodes = 0;      ///< In each result's tree.
};

/// A thread is one lane of one total, and the lanes of a total are in one warp. Where it `is_even`,
/// the elements of a total need no decoding, and lie `row_step` bytes apart. One kernel for both
/// cases would run out of registers.
template <class Rule, bool is_even>
struct AlongBody {
  using Word = typename Rule::Word;
  using Total = typename Rule::Total;

  Rule rule;
  AlongLayout layout;
  AlongScratch scratch;
  unsigned* overflowed;
  std::int64_t row_step;
  ElementMap map;

  __device__ void operator()(Block& block) const {
    const Range own = layout.totals_of({block.task(), block.task() + 1});
    const std::byte* const memory = block.data<const std::byte>(0);
    // Neighbouring threads read neighbouring elements: a total's lanes, or a lane's columns.
    const unsigned per_warp = warp_threads / layout.lanes;
    const unsigned thread = threadIdx.x % warp_threads;
    const unsigned lane = layout.narrow ? thread % layout.lanes : thread / per_warp;
    const unsigned which = layout.narrow ? thread / layout.lanes : thread % per_warp;
    const unsigned lane_step = layout.narrow ? 1 : per_warp;
    for (std::uint64_t first = own.begin + std::uint64_t{threadIdx.x / warp_threads} * per_warp;
         first < own.end; first += blockDim.x / layout.lanes) {
      const std::uint64_t index = first + which;
      Words<Total> total;
      total.value = index < own.end ? lane_total(memory, index, lane) : Total{};
      for (unsigned half = layout.lanes / 2; half != 0; half /= 2) {
        Words<Total> high;
        high.shuffle(total, (thread + half * lane_step) % warp_threads);
        total.value = Rule::join(total.value, high.value);
      }
      if (lane != 0 || index >= own.end) continue;
      const bool fits = scratch.joined != nullptr || scratch.totals != nullptr
                            ? keep(total.value, index)
                            : rule.store(total.value, block.data<void>(1), index);
      if (!fits) atomicOr(overflowed, 1U);
    }
  }

  __device__ bool keep(Total total, std::uint64_t index) const {
    if (scratch.totals == nullptr) return rule.store(total, scratch.joined, index);
    if (scratch.joined != nullptr) return climb(widened_total<Rule>(total), index);
    reinterpret_cast<Total*>(scratch.totals)[index] = total;
    return true;
  }

  /// The thread that brings a node of the tree its last total joins them, and takes that further
  /// up. A node's total replaces that of its first branch.
  __device__ bool climb(WideTotal<Rule> total, std::uint64_t index) const {
    WideTotal<Rule>* own = reinterpret_cast<WideTotal<Rule>*>(scratch.totals) + index;
    const std::uint64_t column = take_place(index, layout.inner);
    std::uint64_t place = take_place(index, layout.pieces);
    const std::uint64_t result = index * layout.inner + column;
    unsigned* found = scratch.found + result * scratch.nodes;
#pragma unroll 1
    for (std::uint64_t count = layout.pieces, apart = layout.inner; count > 1; apart *= branches) {
      *own = total;
      own -= place % branches * apart;
      place /= branches;
      const auto due =
          static_cast<unsigned>(min(count - place * branches, std::uint64_t{branches}));
      __threadfence();
      if (atomicAdd(&found[place], 1U) + 1 != due) return true;
      __threadfence();
      total = *own;
#pragma unroll 8
      for (unsigned branch = 1; branch < due; ++branch)
        total = Rule::join(total, own[branch * apart]);
      count = task_count(count, branches);
      found += count;
    }
    return rule.store(total, scratch.joined, result);
  }

  __device__ Total lane_total(const std::byte* memory, std::uint64_t index, unsigned lane) const {
    const std::uint64_t column = layout.inner == 1 ? 0 : take_place(index, layout.inner);
    const AlongLayout::Slab slab = layout.slab(index);
    std::uint64_t at = slab.first + lane * layout.inner + column;
    unsigned left = (slab.rows + layout.lanes - 1 - lane) / layout.lanes;
    Total total{};
    constexpr unsigned depth = 8;
    if constexpr (is_even) {
      if (left == 0) return total;
      const std::int64_t apart = layout.lanes * row_step;
      const std::byte* from = memory + map.offset_of(at);
      constexpr unsigned deep = sizeof(Word) == 8 ? depth : 2 * depth;
#pragma unroll 1
      for (; left >= deep; left -= deep) add_evenly<deep>(total, from, apart, deep);
#pragma unroll 1
      for (; left != 0; left -= min(left, depth)) add_evenly<depth>(total, from, apart, left);
    } else {
      const std::uint64_t step = layout.lanes * layout.inner;
      // The last batch reads its last element again, in the place of those that it lacks.
#pragma unroll 1
      for (; left != 0; left -= min(left, depth), at += depth * step) {
        Word words[depth];
        map.read(words, memory, [&](unsigned i) { return at + min(i, left - 1) * step; });
        for (unsigned i = 0; i < depth; ++i) {
          if (i < left) total = Rule::join(total, rule.lift(words[i]));
        }
      }
    }
    return total;
  }

  /// Adds `count` elements, of which there are `most` or fewer, and moves `from` on.
  template <unsigned most>
  __device__ void add_evenly(Total& total, const std::byte*& from, std::int64_t apart,
                             unsigned count) const {
    Word words[most];
#pragma unroll
    for (unsigned i = 0; i < most; ++i, from += apart) {
      if (i < count) words[i] = *reinterpret_cast<const Word*>(from);
    }
#pragma unroll
    for (unsigned i = 0; i < most; ++i) {
      if (i < count) total = Rule::join(total, rule.lift(words[i]));
    }
  }
};

AlongScratch scratch_for(AlongReduction& job, GpuContext& gpu) {
  if (job.writes_results()) return {};
  const std::uint64_t count = job.layout.slabs * job.layout.inner;
  // Only the GPU that holds the values has tasks.
  if (job.values.on_device) {
    const DeviceSpan<std::byte> joined = gpu.allocate<std::byte>(job.results.bytes().size);
    gpu.collect(joined, [&job](std::span<const std::byte> results) {
      share_out(results.size(), 256 << 10, [&](Range part) {
        std::memcpy(static_cast<std::byte*>(job.on_host.data) + part.begin, &results[part.begin],
                    part.size());
      });
      job.is_joined = true;
    });
    if (job.layout.pieces == 1) return {joined.data()};
    std::uint64_t nodes = 0;
    for (std::uint64_t level = job.layout.pieces; level > 1; nodes += level)
      level = task_count(level, branches);
    const std::size_t wide_bytes =
        with_rule(job.kind, []<class Rule>(Rule) { return sizeof(WideTotal<Rule>); });
    return {joined.data(), gpu.allocate<std::byte>(count * wide_bytes).data(),
            gpu.zeroed<unsigned>(job.results.size * nodes).data(), nodes};
  }
  // Each total has been found by one side, and is 0 on the others.
  const DeviceSpan<std::byte> totals = gpu.zeroed<std::byte>(count * job.total_bytes);
  gpu.collect(totals, [&job](std::span<const std::byte> found) {
    std::byte* const room = job.room_for_totals();
    share_out(found.size(), 1 << 20, [&](Range part) {
      std::byte* const all = room + part.begin;
      std::transform(all, all + part.size(), found.data() + part.begin, all, std::bit_or{});
    });
  });
  return {.totals = totals.data()};
}

}  // namespace

Kernel AlongReduction::gpu(GpuContext& gpu) {
  const DeviceSpan<unsigned> flag = gpu.zeroed<unsigned>(1);
  gpu.collect(flag, [this](std::span<const unsigned> set) { overflowed |= set.front() != 0; });
  const AlongScratch scratch = scratch_for(*this, gpu);
  const ElementMap map(values);
  const std::optional<std::int64_t> step =
      map.plain_step(static_cast<const std::byte*>(values.memory().data), layout.inner,
                     layout.length * layout.inner);
  KernelShape shape;
  if (layout.has_long_totals() && layout.task_slabs == 1)
    shape.block_threads = warp_threads * static_cast<unsigned>(layout.inner);
  return with_rule(kind, [&]<class Rule>(Rule rule) {
    return step ? kernel(AlongBody<Rule, true>{rule, layout, scratch, flag.data(), *step, map},
                         shape)
                : kernel(AlongBody<Rule, false>{rule, layout, scratch, flag.data(), 0, map}, shape);
  });
}

}  // namespace yoke::detail

// The GPU's half of a loop. Include <yoke/algorithm.hpp>, not this.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "yoke/collective.cuh"
#include "yoke/kernel.cuh"

namespace yoke::detail {

/// A box, cut into patches for the blocks of a launch. A patch is `lanes` cells wide, and each
/// thread has `depth` cells of it, so that it has several loads in flight.
struct PatchGrid {
  static constexpr unsigned usual_threads = 256;
  static constexpr unsigned most_depth = 16;

  /// On one axis, blocks of `large_threads` keep a multiprocessor on few stretches of the range, so
  /// that what their indices gather stays in its cache.
  PatchGrid(Box whole, unsigned rank, unsigned multiprocessors, unsigned large_threads)
      : box(whole) {
    constexpr std::uint64_t cells_to_fill_a_multiprocessor = 8 * 2048;
    const std::uint64_t cells = box.planes.size() * box.lines.size() * box.cells.size();
    const std::uint64_t fills = cells / (multiprocessors * cells_to_fill_a_multiprocessor);
    // A thread divides to find a patch on several axes, so it takes more of each.
    depth = static_cast<unsigned>(std::clamp<std::uint64_t>(fills, 1, rank == 1 ? 8 : most_depth));
    if (rank == 1) {
      if (fills != 0) threads = large_threads;
      patches = task_count(cells, std::uint64_t{threads} * depth);
      return;
    }
    // Warps start on a multiple of 32, as the lines of memory do.
    first_cell =
        box.cells.begin - (box.cells.size() >= threads ? box.cells.begin % warp_threads : 0);
    const std::uint64_t width = box.cells.end - first_cell;
    lanes = static_cast<unsigned>(std::bit_ceil(std::min<std::uint64_t>(width, threads)));
    if (lanes < warp_threads) depth = 1;
    across = task_count(width, lanes);
    down = task_count(box.lines.size(), std::uint64_t{threads} / lanes * depth);
    patches = across * down * box.planes.size();
  }

  /// Calls `visit(plane, line, cell)` for this thread's cells. All the block's threads call it.
  /// On several axes it first calls `foresee` for one cell of each patch.
  template <unsigned Rank, class Foresee, class Visit>
  __device__ void for_own_cells(bool gathers, [[maybe_unused]] Foresee foresee, Visit visit) const {
    for (std::uint64_t patch = blockIdx.x; patch < patches; patch += gridDim.x) {
      if constexpr (Rank == 1) {
        if (gathers) __syncthreads();  // Or its warps would drift onto different stretches.
        steps(box.cells, patch * threads * depth + threadIdx.x, threads,
              [&](std::uint64_t cell) { visit(0, 0, cell); });
      } else {
        const std::uint64_t cell =
            first_cell + patch % across * lanes + (threadIdx.x & (lanes - 1));
        if (cell < box.cells.begin || cell >= box.cells.end) continue;
        const std::uint64_t band = patch / across;
        const std::uint64_t plane = Rank == 3 ? box.planes.begin + band / down : 0;
        const unsigned shift = __ffs(static_cast<int>(lanes)) - 1;
        const std::uint64_t strip =
            (Rank == 3 ? band % down : band) * (threads >> shift) + (threadIdx.x >> shift);
        // Neighbours share their lines of memory, so between them they foresee the whole strip.
        const unsigned turn = threadIdx.x % most_depth;
        const std::uint64_t ahead = box.lines.begin + strip * depth + turn;
        if (turn < depth && ahead < box.lines.end) foresee(plane, ahead, cell);
        steps(box.lines, strip * depth, 1, [&](std::uint64_t line) { visit(plane, line, cell); });
      }
    }
  }

  // The loop has no other exit, so the compiler can issue several turns' loads together.
  template <class Step>
  __device__ void steps(Range axis, std::uint64_t offset, unsigned stride, Step step) const {
    if (offset >= axis.size()) return;
    const std::uint64_t left = axis.size() - offset;
    const unsigned count = left >= std::uint64_t{stride} * depth
                               ? depth
                               : (static_cast<unsigned>(left) + stride - 1) / stride;
    std::uint64_t index = axis.begin + offset;
    for (unsigned done = 0; done < count; ++done, index += stride) step(index);
  }

  Box box;
  std::uint64_t first_cell = 0;
  std::uint64_t across = 1;
  std::uint64_t down = 1;
  std::uint64_t patches = 0;
  unsigned threads = usual_threads;
  unsigned lanes = usual_threads;
  unsigned depth = 1;
};

inline namespace YOKE_LOOP_SIDES {

/// What both of a loop's kernels are made of.
template <unsigned Rank, class T, class Join, class Body, class... Handles>
struct LoopCode {
  static constexpr bool has_value = !std::is_same_v<T, NoValue>;

  Join join;
  Body body;
  Binding bindings[sizeof...(Handles) + 1];  // NOLINT(*-avoid-c-arrays)
  Fold<T>* folds;

  /// Fold::add, in a form that suits a large value too.
  __device__ void add(Fold<T>& fold, const T& term) const {
    if (fold.started) {
      join_into(fold.value, term, join);
    } else {
      assign(fold.value, term);
    }
    fold.started = true;
  }

  __device__ void visit(Fold<T>& fold, std::uint64_t plane, std::uint64_t line, std::uint64_t cell,
                        const BoundUse<Handles>&... bound) const {
    const auto call = [&](auto last) {
      if constexpr (has_value) {
        add(fold, static_cast<T>(call_body<Rank>(body, plane, line, last, bound...)));
      } else {
        call_body<Rank>(body, plane, line, last, bound...);
      }
    };
    if constexpr (takes_last_axis_as<Rank, Body, std::uint64_t, Handles...>()) {
      call(cell);
    } else {
      __builtin_assume(cell != ~std::uint64_t{0});  // So that the body's loop folds away.
      call(Range{cell, cell + 1});
    }
  }

  /// All the block's threads call it. No other block has `folds[place]` at the same time.
  __device__ void hand_in([[maybe_unused]] Words<Fold<T>>& fold,
                          [[maybe_unused]] std::uint64_t place) const {
    if constexpr (has_value) {
      const auto merge = [this](Fold<T>& left, const Fold<T>& right) {
        if (right.started) add(left, right.value);
      };
      reduce_block(fold, merge);
      if (threadIdx.x == 0) merge(folds[place], fold.value);
    }
  }
};

/// A block runs a task. It suits any grid of blocks and either launch style.
template <unsigned Rank, class T, class Join, class Body, class... Handles>
struct TaskLoopKernel {
  LoopCode<Rank, T, Join, Body, Handles...> code;
  LoopTasks tasks;
  std::byte* sums;

  __device__ void operator()(Block& block) const {
    run(block, std::index_sequence_for<Handles...>{});
  }

  template <std::size_t... Use>
  __device__ void run(Block& block, std::index_sequence<Use...> /*uses*/) const {
    const Box box = tasks.box_of({block.task(), block.task() + 1});
    const std::uint64_t width = box.cells.size();
    const std::uint64_t height = box.lines.size();
    Words<Fold<T>> fold;
    fold.value.started = false;
    for (std::uint64_t i = threadIdx.x; i < box.planes.size() * height * width; i += blockDim.x) {
      const std::uint64_t line = Rank == 1 ? 0 : i / width;
      const std::uint64_t plane = Rank == 3 ? line / height : 0;
      code.visit(fold.value, box.planes.begin + plane, box.lines.begin + line - plane * height,
                 box.cells.begin + i - line * width,
                 BoundUse<Handles>{static_cast<typename Handles::Element*>(
                                       is_sum<Handles> ? sums + code.bindings[Use].offset
                                                       : block.data<void>(Use)),
                                   code.bindings[Use]}...);
    }
    code.hand_in(fold, block.task());
  }
};

/// The whole launch strides over a lease, as a kernel written for the loop would.
template <unsigned Rank, class T, class Join, class Body, class... Handles>
struct GridStrideKernel {
  using Indices = std::index_sequence_for<Handles...>;

  LoopCode<Rank, T, Join, Body, Handles...> code;
  PatchGrid patch_grid;
  InBlock in_block;
  void* all_origins[max_uses];  // NOLINT(*-avoid-c-arrays)

  template <std::size_t... Use>
  __device__ void run(std::index_sequence<Use...> /*uses*/,
                      [[maybe_unused]] std::array<void*, 6> first) const {
    run_from(BoundUse<Handles>{
        static_cast<typename Handles::Element*>(Use < first.size() ? first[Use] : all_origins[Use]),
        code.bindings[Use]}...);
  }

  // Each case has code of its own, since shared memory is far faster where it is known to be that.
  __device__ void run_from(const BoundUse<Handles>&... bound) const {
    if constexpr ((is_whole<Handles> || ...)) {
      if (in_block == InBlock::all) return run_with<InBlock::all>(bound...);
    }
    if constexpr ((is_sum<Handles> || ...)) {
      if (in_block != InBlock::nothing) return run_with<InBlock::sums>(bound...);
    }
    run_on(bound...);
  }

  template <InBlock What>
  __device__ void run_with(const BoundUse<Handles>&... bound) const {
    run_on(load<What>(bound)...);
    __syncthreads();
    (flush(bound), ...);
  }

  __device__ void run_on(const BoundUse<Handles>&... bound) const {
    Words<Fold<T>> fold;
    fold.value.started = false;
    patch_grid.for_own_cells<Rank>(
        (is_whole<Handles> || ...) && in_block != InBlock::all,
        [this](std::uint64_t plane, std::uint64_t line, std::uint64_t cell) {
          prefetch_inputs(Indices{}, Rank == 3 ? std::array{plane, line, cell}
                                               : std::array<std::uint64_t, 3>{line, cell, 0});
        },
        [&](std::uint64_t plane, std::uint64_t line, std::uint64_t cell) {
          code.visit(fold.value, plane, line, cell, bound...);
        });
    code.hand_in(fold, blockIdx.x);
  }

  template <std::size_t... Use>
  __device__ void prefetch_inputs(std::index_sequence<Use...> /*uses*/,
                                  [[maybe_unused]] std::array<std::uint64_t, 3> at) const {
    (prefetch<Handles>(Use, at), ...);
  }

  // It goes by `all_origins`, since a pointer that assembly has seen loses its __restrict__; and
  // not by a Tile, whose checks would refuse a cell that the input lacks.
  template <class Handle>
  __device__ void prefetch([[maybe_unused]] std::size_t use,
                           [[maybe_unused]] std::array<std::uint64_t, 3> at) const {
    using Element = typename Handle::Element;
    if constexpr (std::is_const_v<Element> && !is_whole<Handle>) {
      const Binding& binding = code.bindings[use];
      if (!binding.own_rows) return;
      Element* const element = static_cast<Element*>(all_origins[use]) +
                               (at[0] * binding.lengths[1] + at[1]) * binding.lengths[2] + at[2];
      asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(element)));
    }
  }

  template <class Handle>
  __device__ static auto* block_copy(const BoundUse<Handle>& bound) {
    // Counted in vectors, so that the compiler sees the alignment and reads a struct in them.
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the offset is in bytes.
    void* const place = Block::shared<uint4>() + bound.binding.offset / sizeof(uint4);
    return static_cast<std::remove_const_t<typename Handle::Element>*>(place);
  }

  /// Where the block is to find it.
  template <InBlock What, class Handle>
  __device__ static BoundUse<Handle> load(const BoundUse<Handle>& bound) {
    if constexpr (is_sum<Handle> || (is_whole<Handle> && What == InBlock::all)) {
      const Binding& binding = bound.binding;
      const std::uint64_t count = binding.lengths[0] * binding.lengths[1] * binding.lengths[2];
      for (std::uint64_t i = threadIdx.x; i < count; i += blockDim.x) {
        if constexpr (is_sum<Handle>) {
          block_copy(bound)[i] = 0;
        } else {
          assign(block_copy(bound)[i], bound.origin[i]);
        }
      }
      __syncthreads();
      return {block_copy(bound), binding};
    } else {
      return bound;
    }
  }

  template <class Handle>
  __device__ static void flush([[maybe_unused]] const BoundUse<Handle>& bound) {
    if constexpr (is_sum<Handle>) {
      for (std::uint64_t i = threadIdx.x; i < bound.binding.lengths[0]; i += blockDim.x) {
        if (const auto own = block_copy(bound)[i]; own != 0) bound.handle({}).add(i, own);
      }
    }
  }
};

using Unaliased = void* __restrict__;

// The first origins come again as parameters, since only there does nvcc heed __restrict__; and one
// by one, since GCC cannot take the address of a function with a pack of them.
template <class Code>
__global__ void grid_stride_kernel(const __grid_constant__ Code code, Unaliased a, Unaliased b,
                                   Unaliased c, Unaliased d, Unaliased e, Unaliased f) {
  code.run(typename Code::Indices{}, {a, b, c, d, e, f});
}

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke::detail

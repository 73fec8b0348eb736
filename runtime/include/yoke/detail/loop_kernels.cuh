// The GPU's entry to a loop's body, for nvcc and for NVRTC. Include <yoke/algorithm.hpp>, not this.
#pragma once

#include "yoke/block.cuh"
#include "yoke/collective.cuh"
#include "yoke/detail/loop_frame.hpp"

namespace yoke::detail {

/// A thread's cells of one patch. They follow each other along the lines, or along the only axis.
struct Strip {
  Line at;
  std::uint64_t cell;
  unsigned count = 1;
  unsigned stride = 1;
};

/// How many indices a thread has, from `offset` on.
__device__ inline unsigned strip_length(Range axis, std::uint64_t offset, unsigned stride,
                                        unsigned depth) {
  if (offset >= axis.size()) return 0;
  const std::uint64_t left = axis.size() - offset;
  return left >= std::uint64_t{stride} * depth
             ? depth
             : (static_cast<unsigned>(left) + stride - 1) / stride;
}

/// That of one of the box's planes, which are counted through all its volumes.
template <unsigned Rank>
__device__ Line first_line(const Box& box, std::uint64_t plane) {
  const std::uint64_t volume = Rank == 4 ? plane / box.planes.size() : 0;
  return {box.volumes.begin + volume, box.planes.begin + plane - volume * box.planes.size(),
          box.lines.begin};
}

/// Calls `visit` for each of this thread's strips. All the block's threads call it.
/// On several axes it first calls `foresee` for one cell of each patch.
template <unsigned Rank, class Foresee, class Visit>
__device__ void for_own_cells(const PatchGrid& grid, bool gathers, [[maybe_unused]] Foresee foresee,
                              Visit visit) {
  const Box& box = grid.box;
  for (std::uint64_t patch = blockIdx.x; patch < grid.patches; patch += gridDim.x) {
    if constexpr (Rank == 1) {
      if (gathers) __syncthreads();  // Or its warps would drift onto different stretches.
      const std::uint64_t offset = patch * grid.threads * grid.depth + threadIdx.x;
      visit(Strip{{},
                  box.cells.begin + offset,
                  strip_length(box.cells, offset, grid.threads, grid.depth),
                  grid.threads});
    } else {
      const std::uint64_t cell =
          grid.first_cell + patch % grid.across * grid.lanes + (threadIdx.x & (grid.lanes - 1));
      if (cell < box.cells.begin || cell >= box.cells.end) continue;
      const std::uint64_t band = patch / grid.across;
      const Line first = first_line<Rank>(box, Rank >= 3 ? band / grid.down : 0);
      const unsigned shift = __ffs(static_cast<int>(grid.lanes)) - 1;
      const std::uint64_t strip =
          (Rank >= 3 ? band % grid.down : band) * (grid.threads >> shift) + (threadIdx.x >> shift);
      // Neighbouring threads share a cache line, so each foresees a different line of the strip.
      const unsigned turn = threadIdx.x % PatchGrid::most_depth;
      const std::uint64_t ahead = box.lines.begin + strip * grid.depth + turn;
      if (turn < grid.depth && ahead < box.lines.end)
        foresee(Line{first.volume, first.plane, ahead}, cell);
      const std::uint64_t offset = strip * grid.depth;
      visit(Strip{{first.volume, first.plane, box.lines.begin + offset},
                  cell,
                  strip_length(box.lines, offset, 1, grid.depth)});
    }
  }
}

/// The argument of both of a loop's kernels. Loop::kernel_argument puts its bytes together.
template <unsigned Rank, class T, class Join, class Body, class... Handles>
struct LoopKernel {
  static constexpr bool has_value = !std::is_same_v<T, NoValue>;
  static constexpr bool has_whole = (is_a<Handles, WholeTile> || ...);
  using Indices = std::index_sequence_for<Handles...>;

  LoopFrame frame;
  Binding bindings[sizeof...(Handles) + 1];  // NOLINT(*-avoid-c-arrays)
  LoopFunctions<Join, Body> functions;

  /// For task_kernel: a block runs a task. That suits any grid of blocks and either launch style.
  __device__ void operator()(Block& block) const { bind_task(block, Indices{}); }

  /// For stride_kernel: the whole launch strides over a lease, as a hand-written kernel would.
  template <std::size_t... Use>
  __device__ void stride(std::index_sequence<Use...> /*uses*/,
                         [[maybe_unused]] void* const (&first)[6]) const {  // NOLINT(*-c-arrays)
    place_in_block(
        BoundUse<Handles>::at(Use < 6 ? first[Use % 6] : bindings[Use].origin, bindings[Use])...);
  }

  template <std::size_t... Use>
  __device__ void bind_task(Block& block, std::index_sequence<Use...> /*uses*/) const {
    run_task(block.task(),
             BoundUse<Handles>::at(
                 is_a<Handles, Sum> ? frame.sums + bindings[Use].offset : block.data<void>(Use),
                 bindings[Use])...);
  }

  __device__ void run_task(std::uint64_t task, const BoundUse<Handles>&... bound) const {
    const Box box = frame.tasks.box_of_task(task);
    const std::uint64_t width = box.cells.size();
    const std::uint64_t height = box.lines.size();
    Words<Fold<T>> fold;
    fold.value.started = false;
    for (std::uint64_t i = threadIdx.x; i < box.size(); i += blockDim.x) {
      const std::uint64_t line = Rank == 1 ? 0 : i / width;
      const std::uint64_t plane = Rank >= 3 ? line / height : 0;
      Line at = first_line<Rank>(box, plane);
      at.line += line - plane * height;
      run_strip(fold.value, {at, box.cells.begin + i - line * width}, bound...);
    }
    hand_in(fold, task);
  }

  // Each case has code of its own, since shared memory is far faster where it is known to be that.
  __device__ void place_in_block(const BoundUse<Handles>&... bound) const {
    if constexpr (has_whole) {
      if (frame.in_block == InBlock::all) return run_with<InBlock::all>(bound...);
    }
    if constexpr ((is_a<Handles, Sum> || ...)) {
      if (frame.in_block != InBlock::nothing) return run_with<InBlock::sums>(bound...);
    }
    run_patches(bound...);
  }

  template <InBlock What>
  __device__ void run_with(const BoundUse<Handles>&... bound) const {
    run_patches(load<What>(bound)...);
    __syncthreads();
    (flush(bound), ...);
  }

  __device__ void run_patches(const BoundUse<Handles>&... bound) const {
    Words<Fold<T>> fold;
    fold.value.started = false;
    for_own_cells<Rank>(
        frame.patch_grid, has_whole && frame.in_block != InBlock::all,
        [this](Line at, std::uint64_t cell) { prefetch_inputs(Indices{}, at, cell); },
        [&](Strip strip) { run_strip(fold.value, strip, bound...); });
    hand_in(fold, blockIdx.x);
  }

  /// A body from another compiler cannot be optimized together with this loop, so it has its own.
  __device__ void run_strip(Fold<T>& fold, Strip strip, const BoundUse<Handles>&... bound) const {
    if constexpr (requires { Body::runs_strips; }) {
      if (strip.count == 0) return;
      [[maybe_unused]] const auto value = functions.body.run(strip, frame.fault, bound.origin...);
      if constexpr (has_value) add(fold, value);
    } else {
      // The loop has no other exit, so the compiler can issue several turns' loads together.
      for (unsigned done = 0; done < strip.count; ++done) {
        visit(fold, strip.at, strip.cell, bound...);
        (Rank == 1 ? strip.cell : strip.at.line) += strip.stride;
      }
    }
  }

  __device__ void visit(Fold<T>& fold, Line at, std::uint64_t cell,
                        const BoundUse<Handles>&... bound) const {
    const auto call = [&](auto last) {
      if constexpr (has_value) {
        add(fold, static_cast<T>(call_body<Rank>(functions.body, at, last, bound...)));
      } else {
        call_body<Rank>(functions.body, at, last, bound...);
      }
    };
    if constexpr (takes_last_axis_as<Rank, Body, std::uint64_t, Handles...>()) {
      call(cell);
    } else {
      __builtin_assume(cell != ~std::uint64_t{0});  // So that the body's loop folds away.
      call(Range{cell, cell + 1});
    }
  }

  /// Fold::add, in a form that suits a large value too.
  __device__ void add(Fold<T>& fold, const T& term) const {
    if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
      // With no branch, the compiler can issue several cells' loads together.
      fold.value = fold.started ? static_cast<T>(functions.join(fold.value, term)) : term;
    } else if (fold.started) {
      join_into(fold.value, term, functions.join);
    } else {
      assign(fold.value, term);
    }
    fold.started = true;
  }

  /// All the block's threads call it. No other block has the fold at `place` at the same time.
  __device__ void hand_in([[maybe_unused]] Words<Fold<T>>& fold,
                          [[maybe_unused]] std::uint64_t place) const {
    if constexpr (has_value) {
      const auto merge = [this](Fold<T>& left, const Fold<T>& right) {
        if (right.started) add(left, right.value);
      };
      reduce_block(fold, merge);
      if (threadIdx.x == 0) merge(static_cast<Fold<T>*>(frame.folds)[place], fold.value);
    }
  }

  template <std::size_t... Use>
  __device__ void prefetch_inputs(std::index_sequence<Use...> /*uses*/, [[maybe_unused]] Line at,
                                  [[maybe_unused]] std::uint64_t cell) const {
    (prefetch<Handles>(bindings[Use], at, cell), ...);
  }

  // It goes by the binding's origin, since a pointer that assembly has seen loses its __restrict__.
  // A Tile would not do, since its checks would refuse a cell that the input lacks.
  template <class Handle>
  __device__ static void prefetch([[maybe_unused]] const Binding& binding, [[maybe_unused]] Line at,
                                  [[maybe_unused]] std::uint64_t cell) {
    using Element = typename Handle::Element;
    if constexpr (is_a<Handle, Tile>) {
      if (!binding.is_prefetched) return;
      // NOLINTNEXTLINE(*-avoid-c-arrays)
      const std::uint64_t indices[max_axes] = {at.volume, at.plane, at.line, cell};
      std::uint64_t place = indices[max_axes - Rank];
      // A patch lies in one plane. Earlier patches have read all of its halo but the far end.
      if (Rank > 2 && place + binding.halo < binding.lengths[0]) place += binding.halo;
      for (unsigned axis = 1; axis < max_axes; ++axis)
        place = place * binding.lengths[axis] + (axis < Rank ? indices[max_axes - Rank + axis] : 0);
      Element* const element = static_cast<Element*>(binding.origin) + place;
      asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(element)));
    }
  }

  /// Where the block keeps its own copy of `original`.
  template <class Element>
  __device__ static Element* block_copy(const Element* /*original*/, const Binding& binding) {
    // Counted in vectors, so that the compiler sees the alignment and reads a struct in them.
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the offset is in bytes.
    void* const place = Block::shared<uint4>() + binding.offset / sizeof(uint4);
    return static_cast<Element*>(place);
  }

  /// Makes the block's copy, if there is to be one, and says where the body is to find the array.
  template <InBlock What, class Handle>
  __device__ static BoundUse<Handle> load(const BoundUse<Handle>& bound) {
    if constexpr (is_a<Handle, Sum> || (is_a<Handle, WholeTile> && What == InBlock::all)) {
      const Binding& binding = bound.binding;
      auto* const copy = block_copy(bound.origin, binding);
      const std::uint64_t count = binding.lengths[0] * binding.row_size();
      for (std::uint64_t i = threadIdx.x; i < count; i += blockDim.x) {
        if constexpr (is_a<Handle, Sum>) {
          copy[i] = 0;
        } else {
          assign(copy[i], bound.origin[i]);
        }
      }
      __syncthreads();
      return {copy, binding};
    } else {
      return bound;
    }
  }

  template <class Handle>
  __device__ static void flush([[maybe_unused]] const BoundUse<Handle>& bound) {
    if constexpr (is_a<Handle, Sum>) {
      const auto* const copy = block_copy(bound.origin, bound.binding);
      for (std::uint64_t i = threadIdx.x; i < bound.binding.lengths[0]; i += blockDim.x) {
        if (const auto own = copy[i]; own != 0) bound.handle({}).add(i, own);
      }
    }
  }
};

using Unaliased = void* __restrict__;

// The first origins come again as parameters, since only there does nvcc heed __restrict__. They
// come one by one, since GCC cannot take the address of a function with a pack of them.
template <class Code>
__global__ void stride_kernel(const __grid_constant__ Code code, Unaliased a, Unaliased b,
                              Unaliased c, Unaliased d, Unaliased e, Unaliased f) {
  code.stride(typename Code::Indices{}, {a, b, c, d, e, f});
}

}  // namespace yoke::detail

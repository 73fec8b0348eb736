// The workload behind for_each and transform_reduce. Include <yoke/algorithm.hpp>, not this.
#pragma once

#include "yoke/detail/loop_plan.hpp"

// The templates differ with the compiler and with the checks, so each gives them names of its own.
// Or the linker could put one's code in place of the other's.
#if defined(__CUDACC__) && defined(YOKE_CHECKED)
#define YOKE_LOOP_SIDES checked_on_both_sides
#elif defined(__CUDACC__)
#define YOKE_LOOP_SIDES on_both_sides
#elif defined(YOKE_CHECKED)
#define YOKE_LOOP_SIDES checked_on_the_cpu
#else
#define YOKE_LOOP_SIDES on_the_cpu
#endif

#ifdef __CUDACC__
#ifndef __CUDACC_RELAXED_CONSTEXPR__
#error "<yoke/algorithm.hpp> needs nvcc's --extended-lambda and --expt-relaxed-constexpr"
#endif
#include "yoke/detail/loop_kernels.cuh"
#endif

namespace yoke::detail {
inline namespace YOKE_LOOP_SIDES {

template <unsigned Rank, class T, class Join, class Body, class... Handles>
class Loop {
  static constexpr bool has_value = !std::is_same_v<T, NoValue>;
  static constexpr bool takes_cells = takes_last_axis_as<Rank, Body, std::uint64_t, Handles...>();
  using Indices = std::index_sequence_for<Handles...>;

  static_assert(
      std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>,
      "yoke::transform_reduce needs a value that is trivially copyable and has a default");
  static_assert(!has_value || std::is_invocable_v<const Join&, T, T>,
                "yoke::transform_reduce needs a join of two values, before the transform");
  static_assert(!(is_combined<Handles> || ...),
                "yoke::combine_into is for yoke::rounds, not a loop");
  static constexpr bool callable() {
    if constexpr (takes_cells)
      return true;
    else
      return takes_last_axis_as<Rank, Body, Range, Handles...>();
  }
  static_assert(
      callable(),
      "a yoke loop needs a body that is not mutable and takes a std::uint64_t for each "
      "axis, then for each of its uses a Tile<const T>, a Tile<T> if written, or a Sum<T>");

 public:
  Loop(Grid<Rank> grid, const Uses<Handles...>& uses, T init, Join join, Body body,
       const LoopOptions& options)
      : loop_(typeid(Body), grid.axes, uses.list, has_value ? sizeof(Fold<T>) : 0, options),
        total_{init, true},
        join_(std::move(join)),
        body_(std::move(body)) {}

  [[nodiscard]] T result() const { return total_.value; }
  [[nodiscard]] Plan plan() const { return loop_.plan; }

  struct State {
    Fold<T> fold;
    std::vector<std::byte> sums;
  };

  [[nodiscard]] State make_state(Side /*side*/) const {
    // The rest keeps two workers' sums off one cache line.
    return {{}, std::vector<std::byte>(loop_.sum_bytes != 0 ? loop_.sum_bytes + 64 : 0)};
  }

  void merge(const State& state) {
    if constexpr (has_value) total_.merge(state.fold, join_);
    loop_.merge_sums(state.sums.data());
  }

  void cpu(const Claim& claim, State& state) const { run_claim(claim, state, Indices{}); }

#ifdef __CUDACC__
  GpuBody gpu(GpuContext& gpu) {
    const DeviceSpan<std::byte> sums = gpu.zeroed<std::byte>(loop_.sum_bytes);
    gpu.collect(sums, [this](std::span<const std::byte> all) { loop_.merge_sums(all.data()); });
    if constexpr (Rank != 1 || sizeof...(Handles) != 0) {
      const RunOptions& run = gpu.options();
      if (run.launch != Launch::resident && run.blocks == 0 && run.block_threads == 0 &&
          !loop_.aliased) {
        return grid_stride_body(gpu, sums.data(), Indices{});
      }
    }
    return kernel(TaskLoopKernel<Rank, T, Join, Body, Handles...>{
        code({0, loop_.plan.tasks}, collected_folds(gpu, loop_.plan.tasks), Indices{}), loop_.tasks,
        sums.data()});
  }

  template <std::size_t... Use>
  LeaseBody grid_stride_body(GpuContext& gpu, [[maybe_unused]] std::byte* sums,
                             std::index_sequence<Use...> /*uses*/) {
    constexpr std::size_t most_fold_bytes = 8 << 20;
    using Code = GridStrideKernel<Rank, T, Join, Body, Handles...>;
    const auto function = grid_stride_kernel<Code>;
    const std::size_t shared = loop_.block_bytes;
    const unsigned multiprocessors = gpu.info().multiprocessors;
    int blocks = 0;
    int threads = 0;
    check_cuda(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, function, shared),
               "cudaOccupancyMaxPotentialBlockSize");
    const std::uint64_t gpu_threads = std::uint64_t{1} * blocks * threads;
    const std::uint64_t slot_folds = std::min(task_count(gpu_threads, PatchGrid::usual_threads),
                                              most_fold_bytes / lease_slots / sizeof(Fold<T>));
    Fold<T>* const folds = collected_folds(gpu, lease_slots * slot_folds);

    return [=, this](const Lease& lease) {
      const PatchGrid patch_grid(loop_.tasks.box_of(lease.tasks), Rank, multiprocessors,
                                 std::max<unsigned>(threads, PatchGrid::usual_threads));
      // A block that has something to load or to hand in takes many patches. Otherwise it takes
      // one.
      const std::uint64_t most_blocks =
          has_value || shared != 0
              ? std::min(slot_folds, task_count(gpu_threads, patch_grid.threads))
              : std::numeric_limits<int>::max();
      const Code all{
          code(lease.tasks, has_value ? folds + lease.slot * slot_folds : nullptr, Indices{}),
          patch_grid,
          loop_.in_block,
          {(is_sum<Handles> ? sums + loop_.binding(Use, lease.tasks).offset
                            : lease.data<void>(Use))...}};
      void* const* const at = all.all_origins;
      function<<<static_cast<unsigned>(std::min(patch_grid.patches, most_blocks)),
                 patch_grid.threads, shared, lease.stream>>>(all, at[0], at[1], at[2], at[3], at[4],
                                                             at[5]);
      check_cuda(cudaGetLastError(), "the launch of a loop's kernel");
    };
  }

  template <std::size_t... Use>
  LoopCode<Rank, T, Join, Body, Handles...> code([[maybe_unused]] Range tasks, Fold<T>* folds,
                                                 std::index_sequence<Use...> /*uses*/) const {
    return {join_, body_, {loop_.binding(Use, tasks)...}, folds};
  }

  Fold<T>* collected_folds([[maybe_unused]] GpuContext& gpu, [[maybe_unused]] std::uint64_t count) {
    if constexpr (has_value) {
      const DeviceSpan<Fold<T>> folds = gpu.zeroed<Fold<T>>(count);
      gpu.collect(folds, [this](std::span<const Fold<T>> all) {
        for (const Fold<T>& fold : all) total_.merge(fold, join_);
      });
      return folds.data();
    } else {
      return nullptr;
    }
  }
#else
  /// Never defined. Where there is no CUDA at all, it lets an emulated GPU take part.
  Kernel gpu(GpuContext& gpu)
    requires(!built_with_cuda);
#endif

 private:
  template <class Handle>
  BoundUse<Handle> bind(std::size_t use, Range tasks, void* origin, std::byte* sums) const {
    const Binding binding = loop_.binding(use, tasks);
    if (is_sum<Handle>) origin = sums + binding.offset;
    return {static_cast<typename Handle::Element*>(origin), binding};
  }

  template <std::size_t... Use>
  void run_claim(const Claim& claim, State& state, std::index_sequence<Use...> /*uses*/) const {
    run_tasks(claim, state.fold,
              bind<Handles>(Use, claim.tasks(), claim.data<void>(Use), state.sums.data())...);
  }

  // By value, as is a small body: the compiler then knows that no store changes them.
  [[gnu::flatten]] void run_tasks(const Claim& claim, [[maybe_unused]] Fold<T>& fold,
                                  const BoundUse<Handles>... bound) const {
    constexpr bool cheap = std::is_trivially_copy_constructible_v<Body> && sizeof(Body) <= 256;
    const std::conditional_t<cheap, Body, const Body&> body = body_;
    for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end && !claim.cancelled();
         ++task) {
      const Box box = loop_.tasks.box_of({task, task + 1});
      // A fold for each task keeps a float sum's terms from falling far below its running total.
      [[maybe_unused]] Fold<T> own;
      for (std::uint64_t plane = box.planes.begin; plane < box.planes.end; ++plane) {
        for (std::uint64_t line = box.lines.begin; line < box.lines.end; ++line) {
          if constexpr (has_value) {
            own.add(fold_line(body, plane, line, box.cells, bound...), join_);
          } else {
            run_line(body, plane, line, box.cells, bound...);
          }
        }
      }
      if constexpr (has_value) fold.merge(own, join_);
    }
  }

  static void run_line(const Body& body, std::uint64_t plane, std::uint64_t line, Range cells,
                       const BoundUse<Handles>&... bound) {
    if constexpr (!takes_cells) {
      call_body<Rank>(body, plane, line, cells, bound...);
    } else if constexpr (sizeof...(Handles) == 0 || (is_sum<Handles> || ...)) {
      for (std::uint64_t x = cells.begin; x < cells.end; ++x)
        call_body<Rank>(body, plane, line, x, bound...);
    } else {
      // The calls are independent, so the compiler need not prove it in order to vectorize them.
      // With a fixed count, GCC does so at -O2 as well.
      constexpr std::uint64_t batch = 64;
      std::uint64_t x = cells.begin;
      for (; cells.end - x >= batch; x += batch) {
#if !defined(__clang__) && !defined(__CUDA_ARCH__)
#pragma GCC ivdep
#endif
        for (std::uint64_t i = 0; i < batch; ++i)
          call_body<Rank>(body, plane, line, x + i, bound...);
      }
      for (; x < cells.end; ++x) call_body<Rank>(body, plane, line, x, bound...);
    }
  }

  T fold_line(const Body& body, std::uint64_t plane, std::uint64_t line, Range cells,
              const BoundUse<Handles>&... bound) const {
    if constexpr (takes_cells) {
      T value = static_cast<T>(call_body<Rank>(body, plane, line, cells.begin, bound...));
      for (std::uint64_t x = cells.begin + 1; x < cells.end; ++x) {
        value = static_cast<T>(
            join_(value, static_cast<T>(call_body<Rank>(body, plane, line, x, bound...))));
      }
      return value;
    } else {
      return static_cast<T>(call_body<Rank>(body, plane, line, cells, bound...));
    }
  }

  LoopPlan loop_;
  Fold<T> total_;
  Join join_;
  Body body_;
};

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke::detail

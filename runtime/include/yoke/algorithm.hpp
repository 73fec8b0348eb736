// Loops over a grid of indices, with one body for both sides. Under nvcc they run on the CPU and
// the GPU; under any other compiler, on the CPU alone. docs/loops.md is the guide.
//
// A body is a `[=] YOKE_HD(...)` lambda, or an object with a YOKE_HD call operator. It takes a
// std::uint64_t for each axis, and then a Tile or a Sum for each entry of uses(). For the last axis
// it may take a Range instead, and loop over that itself.
//
// It is copied to the GPU, so it must capture by value. It is called concurrently, in no fixed
// order.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <ranges>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "yoke/tile.hpp"
#include "yoke/yoke.hpp"

namespace yoke {

/// The indices of a loop, as a range for each of one to three axes. Tasks divide the first.
template <unsigned Rank>
struct Grid {
  explicit Grid(Range only)
    requires(Rank == 1)
      : axes{only} {}
  Grid(Range rows, Range cols)
    requires(Rank == 2)
      : axes{rows, cols} {}
  Grid(Range planes, Range rows, Range cols)
    requires(Rank == 3)
      : axes{planes, rows, cols} {}

  std::array<Range, Rank> axes;
};

Grid(Range) -> Grid<1>;
Grid(Range, Range) -> Grid<2>;
Grid(Range, Range, Range) -> Grid<3>;

struct LoopOptions {
  /// Memory that the body reaches through captured pointers, as `{yoke::bytes_of(x)}`. Pageable
  /// memory is pinned if a GPU takes part, and device memory keeps the run on its GPU. A Buffer
  /// need not be named.
  std::vector<Bytes> shared{};
  /// Indices of the first axis in a task; 0 suits it to the grid. Lower it for few indices and a
  /// slow body.
  std::uint64_t task_size = 0;
  /// The body may be called again for an index, which lets the CPU take over from a GPU that fails.
  /// That is assumed of a loop with uses(), if it updates nothing and has nothing `shared`.
  bool repeatable = false;
  /// For reports and stats, in place of the function's name.
  std::string name{};
};

template <class T>
struct TransformReduceRun {
  T value;
  Report report;
};

}  // namespace yoke

#include "yoke/detail/loops.hpp"

namespace yoke {

/// For uses(): the body adds to these totals, a vector or span in host memory, through a Sum. They
/// get what was added once the loop has succeeded. The order varies, and so may a float's last
/// bits.
template <std::ranges::contiguous_range Totals>
auto sum_into(Totals&& totals) {
  return detail::SumInto<detail::ElementOf<Totals>>(std::data(totals), std::size(totals));
}

/// What a loop touches: any of read, write, update and read_all from <yoke/access.hpp>, and
/// sum_into. The body takes a Tile for each, of const T if it is only read, or a Sum.
template <class... Declared>
detail::Uses<detail::HandleFor<Declared>...> uses(const Declared&... declared) {
  return {{detail::LoopUse(declared)...}};
}

inline namespace YOKE_LOOP_SIDES {

/// The workload behind for_each, for Runtime::launch, a stage of a pipeline or a plugin.
template <unsigned Rank, class... Handles, class Body>
WorkloadRef loop(Grid<Rank> grid, const detail::Uses<Handles...>& uses, Body body,
                 const LoopOptions& options = {}) {
  using Loop = detail::Loop<Rank, detail::NoValue, detail::NoValue, Body, Handles...>;
  return WorkloadRef(std::make_shared<detail::WorkloadOf<Loop, Loop>>(
      Loop(grid, uses, {}, {}, std::move(body), options)));
}

/// Calls the body once for each point of the grid.
template <unsigned Rank, class... Handles, class Body>
Report for_each(Runtime& runtime, Grid<Rank> grid, const detail::Uses<Handles...>& uses, Body body,
                const LoopOptions& options = {}, const RunOptions& run = {}) {
  return runtime.run(yoke::loop(grid, uses, std::move(body), options), run);
}

/// Joins `init` and each result of `transform`, as std::transform_reduce does. `join` is
/// associative and commutative, and runs on both sides: std::plus{}, say. The order varies from run
/// to run, and so may a float result's last bits.
template <unsigned Rank, class... Handles, class T, class Join, class Transform>
TransformReduceRun<T> transform_reduce(Runtime& runtime, Grid<Rank> grid,
                                       const detail::Uses<Handles...>& uses, T init, Join join,
                                       Transform transform, const LoopOptions& options = {},
                                       const RunOptions& run = {}) {
  detail::Loop<Rank, T, Join, Transform, Handles...> work(grid, uses, init, std::move(join),
                                                          std::move(transform), options);
  Report report = runtime.run(work, run);
  return {work.result(), std::move(report)};
}

// The same over one range of indices.

template <class... Handles, class Body>
Report for_each(Runtime& runtime, Range indices, const detail::Uses<Handles...>& uses, Body body,
                const LoopOptions& options = {}, const RunOptions& run = {}) {
  return for_each(runtime, Grid(indices), uses, std::move(body), options, run);
}

template <class... Handles, class T, class Join, class Transform>
TransformReduceRun<T> transform_reduce(Runtime& runtime, Range indices,
                                       const detail::Uses<Handles...>& uses, T init, Join join,
                                       Transform transform, const LoopOptions& options = {},
                                       const RunOptions& run = {}) {
  return transform_reduce(runtime, Grid(indices), uses, init, std::move(join), std::move(transform),
                          options, run);
}

// And for a body that has only what it captures.

template <class Body>
Report for_each(Runtime& runtime, Range indices, Body body, const LoopOptions& options = {},
                const RunOptions& run = {}) {
  return for_each(runtime, Grid(indices), uses(), std::move(body), options, run);
}

template <class T, class Join, class Transform>
TransformReduceRun<T> transform_reduce(Runtime& runtime, Range indices, T init, Join join,
                                       Transform transform, const LoopOptions& options = {},
                                       const RunOptions& run = {}) {
  return transform_reduce(runtime, Grid(indices), uses(), init, std::move(join),
                          std::move(transform), options, run);
}

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke

// Loops over a grid of indices, with one body for both sides. Under nvcc they run on the CPU and
// the GPU; under any other compiler, on the CPU and an emulated GPU. docs/loops.md is the guide.
//
// A body is a `[=] YOKE_HD(...)` lambda, or an object with a YOKE_HD call operator. It takes a
// std::uint64_t for each axis, and then a Tile or a Sum for each entry of uses(). For the last axis
// it may take a Range instead, and loop over that itself.
//
// It is copied to the GPU, so it must capture by value. It is called concurrently, in no fixed
// order.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <ranges>
#include <utility>

#include "yoke/chain.hpp"
#include "yoke/detail/loop_code.hpp"
#include "yoke/grid.hpp"
#include "yoke/tile.hpp"
#include "yoke/yoke.hpp"

namespace yoke {

template <class T>
struct TransformReduceRun {
  T value;
  Report report;
};

/// For uses(): the body adds to these totals, a vector or span in host memory, through a Sum. They
/// get what was added once the loop has succeeded. The order varies, and so may a float's last
/// bits.
template <std::ranges::contiguous_range Totals>
auto sum_into(Totals&& totals) {
  return detail::TotalsUse<Sum, detail::ElementOf<Totals>>(totals, CombineRule::sum);
}

/// What a loop touches: any of the accesses of <yoke/access.hpp>, and sum_into. The body takes a
/// Tile for each, of const T if it is only read, or a Sum.
template <class... Declared>
detail::Uses<detail::HandleFor<Declared>...> uses(const Declared&... declared) {
  return {{static_cast<const Access&>(declared)...}};
}

inline namespace YOKE_LOOP_SIDES {

// In all of these, `grid` is a Grid, or a Range or `{begin, end}` for one axis.

/// The workload behind for_each, for Runtime::launch, a stage of a pipeline or a plugin.
template <class Indices = GridAxis, class... Handles, class Body>
WorkloadRef loop(Indices grid, const detail::Uses<Handles...>& uses, Body body,
                 const LoopOptions& options = {}) {
  const detail::NoValue none;
  return WorkloadRef(detail::make_loop(Grid(grid), uses, none, none, std::move(body), options));
}

/// Calls the body once for each point of the grid.
template <class Indices = GridAxis, class... Handles, class Body>
Report for_each(Runtime& runtime, Indices grid, const detail::Uses<Handles...>& uses, Body body,
                const LoopOptions& options = {}, const RunOptions& run = {}) {
  return runtime.run(yoke::loop(grid, uses, std::move(body), options), run);
}

/// Joins `init` and each result of `transform`, as std::transform_reduce does. `join` is
/// associative and commutative, and runs on both sides: std::plus{}, say. The order varies from run
/// to run, and so may a float result's last bits.
template <class Indices = GridAxis, class... Handles, class T, class Join, class Transform>
TransformReduceRun<T> transform_reduce(Runtime& runtime, Indices grid,
                                       const detail::Uses<Handles...>& uses, T init, Join join,
                                       Transform transform, const LoopOptions& options = {},
                                       const RunOptions& run = {}) {
  const auto work =
      detail::make_loop(Grid(grid), uses, init, std::move(join), std::move(transform), options);
  Report report = runtime.run(WorkloadRef(std::shared_ptr<detail::AnyWorkload>(work)), run);
  return {detail::load_fold<T>(work->total()).value, std::move(report)};
}

// The same two in a chain, which may run the loop later.

template <class Indices = GridAxis, class... Handles, class Body>
void for_each(Chain& chain, Indices grid, const detail::Uses<Handles...>& uses, Body body,
              const LoopOptions& options = {}) {
  const detail::NoValue none;
  detail::enqueue(chain, detail::make_loop(Grid(grid), uses, none, none, std::move(body), options));
}

template <class Indices = GridAxis, class... Handles, class T, class Join, class Transform>
Pending<T> transform_reduce(Chain& chain, Indices grid, const detail::Uses<Handles...>& uses,
                            T init, Join join, Transform transform,
                            const LoopOptions& options = {}) {
  return Pending<T>(detail::enqueue(
      chain,
      detail::make_loop(Grid(grid), uses, init, std::move(join), std::move(transform), options)));
}

// The same four for a body that has only what it captures.

template <class Body>
void for_each(Chain& chain, GridAxis indices, Body body, const LoopOptions& options = {}) {
  for_each(chain, indices, uses(), std::move(body), options);
}

template <class T, class Join, class Transform>
Pending<T> transform_reduce(Chain& chain, GridAxis indices, T init, Join join, Transform transform,
                            const LoopOptions& options = {}) {
  return transform_reduce(chain, indices, uses(), init, std::move(join), std::move(transform),
                          options);
}

template <class Body>
Report for_each(Runtime& runtime, GridAxis indices, Body body, const LoopOptions& options = {},
                const RunOptions& run = {}) {
  return for_each(runtime, indices, uses(), std::move(body), options, run);
}

template <class T, class Join, class Transform>
TransformReduceRun<T> transform_reduce(Runtime& runtime, GridAxis indices, T init, Join join,
                                       Transform transform, const LoopOptions& options = {},
                                       const RunOptions& run = {}) {
  return transform_reduce(runtime, indices, uses(), init, std::move(join), std::move(transform),
                          options, run);
}

// Those on a runtime, with RunOptions alone. The wrapper makes each a worse match than its twin
// above, so that `{}` is not ambiguous.

template <class Indices = GridAxis, class... Handles, class Body>
Report for_each(std::reference_wrapper<Runtime> runtime, Indices grid,
                const detail::Uses<Handles...>& uses, Body body, const RunOptions& run) {
  return for_each(runtime.get(), grid, uses, std::move(body), {}, run);
}

template <class Body>
Report for_each(std::reference_wrapper<Runtime> runtime, GridAxis indices, Body body,
                const RunOptions& run) {
  return for_each(runtime.get(), indices, uses(), std::move(body), {}, run);
}

template <class Indices = GridAxis, class... Handles, class T, class Join, class Transform>
TransformReduceRun<T> transform_reduce(std::reference_wrapper<Runtime> runtime, Indices grid,
                                       const detail::Uses<Handles...>& uses, T init, Join join,
                                       Transform transform, const RunOptions& run) {
  return transform_reduce(runtime.get(), grid, uses, init, std::move(join), std::move(transform),
                          {}, run);
}

template <class T, class Join, class Transform>
TransformReduceRun<T> transform_reduce(std::reference_wrapper<Runtime> runtime, GridAxis indices,
                                       T init, Join join, Transform transform,
                                       const RunOptions& run) {
  return transform_reduce(runtime.get(), indices, uses(), init, std::move(join),
                          std::move(transform), {}, run);
}

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke

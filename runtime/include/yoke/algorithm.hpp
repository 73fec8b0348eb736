// Loops over an index range, with one body for both sides. Under nvcc they run on the CPU and the
// GPU; under any other compiler, on the CPU alone.
//
// A body is a `[=] YOKE_HD(std::uint64_t i)` lambda, or an object with a YOKE_HD call operator.
// It is copied to the GPU, so it must capture by value, and any memory that it points to must be a
// Buffer or be named in LoopOptions::shared. It is called concurrently, in no fixed order.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "yoke/yoke.hpp"

namespace yoke {

struct LoopOptions {
  /// The memory that the body touches, as `{yoke::bytes_of(x), yoke::bytes_of(y)}`. Pageable memory
  /// is pinned if a GPU takes part, and device memory keeps the run on its GPU.
  std::vector<Bytes> shared{};
  /// Indices in a task; 0 suits it to the range. Lower it for a short range and a slow body.
  std::uint64_t task_size = 0;
  /// The body may be called again for an index, which lets the CPU take over from a GPU that fails.
  bool repeatable = false;
};

template <class T>
struct TransformReduceRun {
  T value;
  Report report;
};

}  // namespace yoke

#include "yoke/detail/loops.hpp"

namespace yoke {
inline namespace YOKE_LOOP_SIDES {

/// Calls `body(i)` once for each index.
template <class Body>
Report for_each(Runtime& runtime, Range indices, Body body, const LoopOptions& options = {},
                const RunOptions& run = {}) {
  detail::ForEach workload(indices, std::move(body), options);
  return runtime.run(workload, run);
}

/// Joins `init` and each `transform(i)`, as std::transform_reduce does. `join` is associative and
/// commutative, and runs on both sides: std::plus{}, say. The order varies from run to run, and so
/// may a float result's last bits.
template <class T, class Join, class Transform>
TransformReduceRun<T> transform_reduce(Runtime& runtime, Range indices, T init, Join join,
                                       Transform transform, const LoopOptions& options = {},
                                       const RunOptions& run = {}) {
  detail::TransformReduce workload(indices, init, std::move(join), std::move(transform), options);
  Report report = runtime.run(workload, run);
  return {workload.result(), std::move(report)};
}

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke

// What the parts of a Reduction share.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "reduce/arithmetic.hpp"
#include "strided/feed.hpp"
#include "yoke/reduce.hpp"

namespace yoke::detail {

/// So many of a float sum's tasks, a small block to each, fill a GPU in one wave.
inline constexpr std::uint64_t float_sum_wave = 512;

/// Calls `function(Total{})` with the kind of total that `op` needs on `dtype`.
template <class Function>
auto with_total_type(ReduceOp op, DType dtype, Function function) {
  if (op != ReduceOp::sum) return function(KeyBounds{});
  if (is_float(dtype)) return function(double{});
  return function(KeySum{});
}

/// What one worker has found. Nothing of it reaches the core unless its side succeeds.
struct ReduceTally {
  std::vector<std::pair<std::uint64_t, double>> task_sums{};
  KeySum key_sum{};
  KeyBounds bounds{};
  std::vector<std::uint64_t> packed{};
};

struct ReduceCore {
  View values{};
  Feed feed;
  ReduceOptions options{};
  std::uint64_t task_bytes = 0;
  std::uint64_t tasks = 0;
  bool has_run = false;

  /// A float sum's subtrees, one for each task. A sum that starts at +0 is never -0, so adding the
  /// +0 of a task that another side ran changes no bit.
  std::vector<double> task_sums{};
  KeySum key_sum{};
  KeyBounds bounds{};

  /// A float sum that was made in no fixed order has no place of its own in the tree.
  void add(double sum) { task_sums.front() += sum; }
  void add(KeySum sum) { add_to(key_sum, sum); }
  void add(KeyBounds more) { add_to(bounds, more); }
};

/// The GPU body of any strategy but the default.
LeaseBody classic_body(ReduceCore& core, GpuContext& gpu);

}  // namespace yoke::detail

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "reduce/core.hpp"
#include "reduce/cpu.hpp"
#include "task_size.hpp"
#include "view_checks.hpp"
#include "yoke/histogram.hpp"

namespace yoke {
namespace {

bool sums_floats(const detail::ReduceCore& core) {
  return core.options.op == ReduceOp::sum && is_float(core.values.dtype);
}

/// Larger tasks leave the host fewer sums to join, which shows at the speed of GPU memory. Smaller
/// ones let the sides end closer together, and keep every block busy.
std::uint64_t default_reduce_task_bytes(const detail::ReduceCore& core) {
  constexpr std::uint64_t usual = 256 << 10;
  const std::uint64_t bytes = core.values.bytes().size;
  if (!detail::may_be_on_gpu(core.values)) {
    // Values that must be packed first take several times as long.
    const std::uint64_t least = (128 << 10) / (core.feed.elements().is_packed() ? 1 : 2);
    return detail::spread_task_size(bytes, false, least, usual);
  }
  const std::uint64_t least = core.values.on_device ? usual / 8 : usual;
  // A float sum's tasks go in one wave, and the others in two to four.
  return sums_floats(core) ? detail::spread_task_size(2 * bytes, true, least, 16 * usual)
                           : detail::spread_task_size(bytes / 2, true, least, 4 * usual);
}

std::uint64_t reduce_task_bytes(const detail::ReduceCore& core) {
  if (core.options.task_size == 0) return default_reduce_task_bytes(core);
  const std::uint64_t size = size_of(core.values.dtype);
  return size * std::bit_ceil(std::clamp(core.options.task_size, detail::sum_leaf_bytes / size,
                                         detail::max_reduce_task_bytes / size));
}

}  // namespace

std::string_view name(ReduceOp op) {
  constexpr std::array<std::string_view, all_reduce_ops.size()> names{"sum", "min", "max"};
  return names.at(static_cast<std::size_t>(op));
}

std::string_view name(ReduceStrategy strategy) {
  constexpr std::array<std::string_view, all_reduce_strategies.size()> names{
      "shuffle", "global", "shared", "dynamic-shared", "atomic", "cooperative"};
  return names.at(static_cast<std::size_t>(strategy));
}

Reduction::Reduction(const Strided& values, const ReduceOptions& options)
    : core_(std::make_shared<detail::ReduceCore>(
          detail::ReduceCore{values, detail::Feed(values), options})) {
  if (reinterpret_cast<std::uintptr_t>(values.data) % size_of(values.dtype) != 0) {
    throw InvalidArgument("the values are not aligned for " + std::string(name(values.dtype)));
  }
  if (core_->feed.is_mapped() && options.strategy != ReduceStrategy::shuffle) {
    throw InvalidArgument("only the strategy shuffle reads strided values in GPU memory");
  }
  core_->task_bytes = reduce_task_bytes(*core_);
  unsigned uses = 0;
  core_->feed.place(true, uses, core_->task_bytes / size_of(values.dtype));
  core_->tasks = task_count(values.bytes().size, core_->task_bytes);
  if (sums_floats(*core_)) core_->task_sums.resize(core_->tasks);
}

Plan Reduction::plan() const {
  const ReduceOptions& options = core_->options;
  std::string variant(name(core_->values.dtype));
  variant.append(" ").append(name(options.op)).append(" ").append(name(options.strategy));
  if (!core_->feed.elements().is_packed()) variant += " strided";
  Plan plan{.name = "reduce",
            .variant = std::move(variant),
            .tasks = core_->tasks,
            .task_bytes = core_->task_bytes,
            .bytes = core_->values.bytes().size,
            .repeatable = true,
            .per_lease_only = options.strategy != ReduceStrategy::shuffle};
  core_->feed.add_to(plan);
  return plan;
}

void Reduction::before_run() {
  core_->has_run = true;
  std::ranges::fill(core_->task_sums, 0);
  core_->key_sum = {};
  core_->bounds = {};
}

Reduction::State Reduction::make_state(Side /*side*/) {
  return std::make_shared<detail::ReduceTally>();
}

void Reduction::cpu(const Claim& claim, State& state) const {
  const DType dtype = core_->values.dtype;
  std::span input(core_->feed.of(claim, state->packed),
                  items_of(claim.tasks(), core_->task_bytes, core_->values.bytes().size).size());
  if (sums_floats(*core_)) {
    for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task) {
      const std::size_t size = std::min<std::size_t>(core_->task_bytes, input.size());
      state->task_sums.emplace_back(task, detail::sum_floats(input.first(size), dtype));
      input = input.subspan(size);
    }
  } else if (core_->options.op == ReduceOp::sum) {
    add_to(state->key_sum, detail::sum_keys(input, dtype));
  } else {
    add_to(state->bounds, detail::bound_keys(input, dtype));
  }
}

void Reduction::merge(State& state) {
  for (const auto& [task, sum] : state->task_sums) core_->task_sums[task] += sum;
  core_->add(state->key_sum);
  core_->add(state->bounds);
}

ReducePartial Reduction::partial() const {
  if (!core_->has_run) throw InvalidArgument("the reduction has not been run");
  ReducePartial whole{core_->options.op, core_->values.dtype, core_->values.size};
  if (sums_floats(*core_)) {
    std::vector<double> sums = core_->task_sums;
    whole.bits[0] = std::bit_cast<std::uint64_t>(
        detail::join_pairwise(sums.data(), sums.size(), detail::JoinTotals{}));
  } else if (whole.op == ReduceOp::sum) {
    whole.bits = std::bit_cast<decltype(whole.bits)>(core_->key_sum);
  } else {
    whole.bits = std::bit_cast<decltype(whole.bits)>(core_->bounds);
  }
  return whole;
}

ReduceRun reduce(Runtime& runtime, const Strided& values, const ReduceOptions& options,
                 const RunOptions& run) {
  Reduction reduction(values, options);
  Report report = runtime.run(reduction, run);
  return {reduction.result(), std::move(report)};
}

// The pass that finds the min finds the max as well.
Interval extent(Runtime& runtime, const Strided& samples, const RunOptions& run) {
  if (samples.size == 0) return no_extent;
  Reduction reduction(samples, {.op = ReduceOp::min});
  runtime.run(reduction, run);
  ReducePartial bounds = reduction.partial();
  const auto bound = [&](ReduceOp op) {
    bounds.op = op;
    return bounds.value().exact();
  };
  return {bound(ReduceOp::min), bound(ReduceOp::max)};
}

}  // namespace yoke

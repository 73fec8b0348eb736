#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "base/range_set.hpp"
#include "transfer/operand.hpp"
#include "yoke/algorithm.hpp"

namespace yoke::detail {
namespace {

/// More tasks let the sides end closer together, but each may cost a block barrier and a partial
/// result. A task is at least long enough to give each thread of a block a few indices.
constexpr std::uint64_t most_loop_tasks = 16384;
constexpr std::uint64_t least_loop_task_cells = 2048;
constexpr std::uint64_t most_partial_result_bytes = 16 << 20;

/// What an index is taken to cost where the body's memory is not named.
constexpr std::uint64_t assumed_index_bytes = 8;
/// So that no count of indices or of their bytes overflows.
constexpr std::uint64_t most_loop_indices = std::uint64_t{1} << 59;
constexpr std::size_t sum_alignment = 16;
/// A block's shared memory is faster than its cache, which is what is left of the same storage.
constexpr std::size_t most_block_bytes = 32 << 10;

/// Throws unless the axes are sound.
std::uint64_t count_cells(std::span<const Range> axes) {
  std::uint64_t cells = 1;
  for (const Range axis : axes) {
    const bool backwards = axis.end < axis.begin;
    if (backwards || __builtin_mul_overflow(cells, axis.size(), &cells) ||
        cells > most_loop_indices) {
      throw InvalidArgument(
          fmt::format("the index range from {} to {} {}", axis.begin, axis.end,
                      backwards ? "runs backwards" : "makes the loop longer than 2^59"));
    }
  }
  return cells;
}

LoopTasks cut_loop(std::span<const Range> axes, std::size_t value_bytes,
                   const LoopOptions& options) {
  const std::uint64_t indices = std::max<std::uint64_t>(axes.front().size(), 1);
  const std::uint64_t row_cells = std::max<std::uint64_t>(count_cells(axes) / indices, 1);
  const std::uint64_t most_tasks =
      std::clamp<std::uint64_t>(most_partial_result_bytes / (value_bytes + 1), 1, most_loop_tasks);
  const std::uint64_t size =
      options.task_size != 0
          ? options.task_size
          : std::max(task_count(least_loop_task_cells, row_cells), task_count(indices, most_tasks));
  LoopTasks tasks{
      {.cells = axes.back()}, static_cast<unsigned>(axes.size()), std::min(size, indices)};
  if (axes.size() >= 2) tasks.grid.lines = axes[axes.size() - 2];
  if (axes.size() == 3) tasks.grid.planes = axes.front();
  return tasks;
}

void require_inside(std::span<const Range> axes, const Extents& shape, std::size_t use) {
  if (shape.rank() < axes.size()) {
    throw InvalidArgument(fmt::format(
        "the grid has {} axes, but array {} of its uses has {}; give it a shape, or use read_all",
        axes.size(), use, shape.rank()));
  }
  for (unsigned axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].end <= shape[axis]) continue;
    throw InvalidArgument(
        fmt::format("the grid lies outside array {} of its uses: axis {} runs from {} to {}, but "
                    "its length is {}",
                    use, axis, axes[axis].begin, axes[axis].end, shape[axis]));
  }
}

/// Ties the access to the loop's tasks and grid.
Binding bind_to_grid(Access::Detail& access, std::span<const Range> axes, std::uint64_t task_size,
                     unsigned use) {
  const Extents& shape = access.shape;
  if (std::max(shape[1], shape[2]) >> 32 != 0) {
    throw InvalidArgument(fmt::format(
        "array {} of the loop's uses has 2^32 elements or more along an axis that is not its first",
        use));
  }
  Binding binding{.use = use,
                  .rank = shape.rank(),
                  .lengths = {shape[0], shape[1], shape[2]},
                  .allowed = {{0, shape[0]}, {0, shape[1]}, {0, shape[2]}},
                  .own_rows = access.mode != Access::Mode::read_all && !access.row_map,
                  .halo = access.halo};
  access.indices = axes.front();
  access.task_indices = task_size;
  if (binding.own_rows) require_inside(axes, shape, use);
  if (access.mode != Access::Mode::write) return binding;
  for (unsigned axis = 1; axis < axes.size(); ++axis) {
    if (binding.own_rows) {
      access.written.at(axis - 1) = binding.allowed[axis] = axes[axis];
    } else {
      access.mode = Access::Mode::update;  // Which cells of its mapped rows it sets is not known.
    }
  }
  return binding;
}

/// Totals are added on the host behind the cache's back, so a GPU's copy of them would go stale.
void require_apart(const SumTarget& sum, const Operand& operand) {
  const Bytes totals{sum.totals, sum.count * size_of(sum.dtype)};
  if (operand.array() == nullptr ||
      intersect(addresses(totals), addresses(operand.memory())).empty())
    return;
  throw InvalidArgument("the totals of sum_into lie in an Array that the loop also uses");
}

}  // namespace

LoopPlan::LoopPlan(const std::type_info& body, std::span<const Range> axes,
                   std::span<const LoopUse> uses, std::size_t value_bytes,
                   const LoopOptions& options)
    : tasks(cut_loop(axes, value_bytes, options)) {
  const std::uint64_t cells = count_cells(axes);
  const char* const function = value_bytes != 0 ? "transform_reduce" : "for_each";
  plan = {.name = options.name.empty() ? function : options.name,
          .variant = body.name(),
          .tasks = cells != 0 ? task_count(axes.front().size(), tasks.task_size) : 0,
          .shared = options.shared};
  for (const LoopUse& use : uses) {
    const auto place = static_cast<unsigned>(plan.uses.size());
    if (const auto* const access = std::get_if<Access>(&use)) {
      Access::Detail& added = plan.uses.emplace_back(*access).detail;
      bindings_.push_back(bind_to_grid(added, axes, tasks.task_size, place));
      continue;
    }
    const auto* const sum = std::get_if<SumTarget>(&use);
    const std::uint64_t count = sum != nullptr ? sum->count : std::get<CombineTarget>(use).count;
    plan.uses.emplace_back(Access::Detail{.mode = Access::Mode::read_all});  // It holds the place.
    bindings_.push_back({.use = place,
                         .lengths = {count, 1, 1},
                         .offset = sum_bytes,
                         .allowed = {{0, count}, {0, 1}, {0, 1}}});
    if (sum == nullptr) continue;
    sums_.emplace_back(*sum, sum_bytes);
    sum_bytes += task_count(count * size_of(sum->dtype), sum_alignment) * sum_alignment;
  }

  place_in_block();

  std::uint64_t bytes = 0;
  bool updates = false;
  for (const Operand& operand : operands_of(plan)) {
    bytes += operand.bytes_of({0, plan.tasks}).size();
    updates = updates || operand.use().mode == Access::Mode::update;
    aliased = aliased || operand.aliased();
    for (const auto& [sum, offset] : sums_) require_apart(sum, operand);
  }
  plan.repeatable = options.repeatable || (!uses.empty() && !updates);
  const std::uint64_t task_cells =
      plan.tasks != 0 ? cells / axes.front().size() * tasks.task_size : 1;
  plan.task_bytes = bytes != 0 && plan.tasks != 0 ? task_count(bytes, plan.tasks)
                                                  : task_cells * assumed_index_bytes;
  if (!uses.empty() && plan.tasks != 0) plan.bytes = bytes;
}

void LoopPlan::place_in_block() {
  std::size_t end = sum_bytes;
  for (Binding& binding : bindings_) {
    const Access::Detail& access = plan.uses[binding.use].detail;
    if (access.mode != Access::Mode::read_all || access.memory.size == 0) continue;
    binding.offset = end;
    end += task_count(access.memory.size, sum_alignment) * sum_alignment;
  }
  if (sum_bytes > most_block_bytes) return;
  in_block = end <= most_block_bytes ? InBlock::all : InBlock::sums;
  block_bytes = in_block == InBlock::all ? end : sum_bytes;
}

Binding LoopPlan::binding(std::size_t use, Range some_tasks) const {
  Binding binding = bindings_.at(use);
  const Access::Detail& access = plan.uses[use].detail;
  if (access.row_map) {
    const Range rows = access.row_map(tasks.part(access.indices, some_tasks));
    binding.allowed[0] = with_halo(rows, access.halo, access.shape[0]);
  }
  return binding;
}

void LoopPlan::merge_sums(const std::byte* sums) const {
  for (const auto& entry : sums_) {
    const SumTarget& target = entry.first;
    dispatch(target.dtype, [&]<class T>(T /*zero*/) {
      const auto* const more = reinterpret_cast<const T*>(sums + entry.second);
      T* const totals = static_cast<T*>(target.totals);
      std::transform(more, more + target.count, totals, totals, std::plus<T>{});
    });
  }
}

void refuse_index(const Binding& binding, const std::uint64_t (&indices)[3], unsigned count) {
  std::string given;
  std::string declared;
  for (unsigned axis = 0; axis < count; ++axis) {
    given += fmt::format("{}{}", axis == 0 ? "" : ", ", static_cast<std::int64_t>(indices[axis]));
  }
  for (unsigned axis = 0; axis < binding.rank; ++axis) {
    declared += fmt::format("{}[{}, {})", axis == 0 ? "" : " by ", binding.allowed[axis].begin,
                            binding.allowed[axis].end);
  }
  throw Error(fmt::format("a body reached array {} of its uses at ({}), but that call has only {}",
                          binding.use, given, declared));
}

}  // namespace yoke::detail

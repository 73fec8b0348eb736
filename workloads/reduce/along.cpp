#include "reduce/along.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "strided/whole.hpp"
#include "task_size.hpp"
#include "view_checks.hpp"
#include "yoke/detail/share_out.hpp"
#include "yoke/pad.hpp"

namespace yoke {
namespace detail {
namespace {

// Changing these, or the numbers of lanes or branches, changes the bits of float sums.
constexpr std::uint64_t least_wide_inner = 8;
constexpr std::uint64_t lane_rows = 256;

AlongLayout lay_out_along(const ReduceAxes& axes, const View& values, ReduceOp op) {
  AlongLayout layout{};
  layout.length = axes.length;
  layout.inner = axes.inner;
  layout.narrow = axes.inner < least_wide_inner;
  const unsigned most_lanes = layout.narrow ? most_narrow_lanes : most_wide_lanes;
  layout.lanes = static_cast<unsigned>(
      std::bit_floor(std::clamp<std::uint64_t>(axes.length / 8, 1, most_lanes)));
  layout.piece_rows = std::clamp<std::uint64_t>(axes.length, 1, lane_rows * most_lanes);
  layout.pieces = std::max<std::uint64_t>(task_count(axes.length, layout.piece_rows), 1);
  layout.slabs = axes.inner == 0 ? 0 : axes.outer * layout.pieces;

  // A core reads long stretches best, as long as each core gets some. A GPU needs many tasks.
  const std::uint64_t columns = std::max<std::uint64_t>(axes.inner, 1);
  const std::uint64_t task_size = spread_task_size(values.size, values.on_device,
                                                   values.on_device ? 1 << 11 : 1 << 14, 1 << 16);
  // With one lane, a GPU's warp reads a longer stretch of a row. That needs totals enough for all
  // its threads, and results that do not depend on the order.
  const bool has_one_lane = values.on_device && !layout.narrow &&
                            layout.slabs * axes.inner >= 1 << 18 &&
                            (op != ReduceOp::sum || !is_float(values.dtype));
  if (has_one_lane) layout.lanes = 1;
  const std::uint64_t fitting = std::max<std::uint64_t>(
      std::bit_floor(task_size / layout.piece_rows), has_one_lane ? 256 : 0);
  const std::uint64_t for_cores = std::clamp<std::uint64_t>(
      std::bit_floor(columns * layout.slabs / 32), 256 / size_of(values.dtype), 1024);
  layout.task_columns =
      std::min(columns, std::max(fitting, may_be_on_gpu(values) ? 64 : for_cores));
  layout.slab_tasks = task_count(columns, layout.task_columns);
  layout.task_slabs = values.on_device && layout.has_long_totals()
                          ? 1
                          : std::max<std::uint64_t>(fitting / columns, 1);
  return layout;
}

void validate_along(const Strided& values, MutableView results, const ReduceAxes& axes,
                    ReduceOp op) {
  std::uint64_t count = 0;
  std::uint64_t size = 0;
  if (__builtin_mul_overflow(axes.outer, axes.inner, &count) ||
      __builtin_mul_overflow(count, axes.length, &size) || size != values.size ||
      count != results.size) {
    throw InvalidArgument("the axes do not suit " + std::to_string(values.size) + " values and " +
                          std::to_string(results.size) + " results");
  }
  const DType whole = is_signed(values.dtype) ? DType::i64 : DType::u64;
  if (op != ReduceOp::sum      ? results.dtype != values.dtype
      : is_float(values.dtype) ? !is_float(results.dtype)
                               : results.dtype != whole) {
    throw InvalidArgument("the " + std::string(name(op)) + " of " +
                          std::string(name(values.dtype)) + " cannot be written as " +
                          std::string(name(results.dtype)));
  }
  if (axes.length == 0 && op != ReduceOp::sum) {
    throw InvalidArgument("an empty axis has no " + std::string(name(op)));
  }
  require_aligned(values, "the array of values");
  require_aligned(results, "the array of results");
  if (overlap(values.memory(), results.bytes())) {
    throw InvalidArgument("the values and the results must lie apart");
  }
}

constexpr std::uint64_t joined_columns = 64;

template <class Rule>
using JoinedRow = std::array<WideTotal<Rule>, joined_columns>;

/// Joins some `pieces` of `width` neighbouring results, whose totals begin at the `first`.
template <class Rule>
// NOLINTNEXTLINE(misc-no-recursion): it is as deep as the tree.
void join_subtree(const AlongReduction& job, std::uint64_t first, std::uint64_t pieces,
                  std::uint64_t width, JoinedRow<Rule>& row) {
  if (pieces == 1) {
    for (std::uint64_t index = 0; index < width; ++index) {
      typename Rule::Total total;
      std::memcpy(&total, &job.totals[(first + index) * sizeof(total)], sizeof(total));
      row[index] = widened_total<Rule>(total);
    }
    return;
  }
  std::uint64_t each = 1;
  while (each * branches < pieces) each *= branches;
  join_subtree<Rule>(job, first, each, width, row);
  JoinedRow<Rule> more;  // NOLINT(*-member-init): its first piece sets it.
  for (std::uint64_t piece = each; piece < pieces; piece += each) {
    join_subtree<Rule>(job, first + piece * job.layout.inner, std::min(each, pieces - piece), width,
                       more);
    for (std::uint64_t index = 0; index < width; ++index)
      row[index] = Rule::join(row[index], more[index]);
  }
}

/// Writes some of the results, and says whether they all fit their type.
template <class Rule>
bool join_pieces(const AlongReduction& job, const Rule& rule, Range wanted) {
  const std::uint64_t inner = job.layout.inner;
  const std::uint64_t pieces = job.layout.pieces;
  JoinedRow<Rule> row;  // NOLINT(*-member-init): its first piece sets it.
  bool fit = true;
  std::uint64_t outer = wanted.begin / inner;
  std::uint64_t column = wanted.begin % inner;
  for (std::uint64_t at = wanted.begin; at < wanted.end;) {
    const std::uint64_t width = std::min({joined_columns, inner - column, wanted.end - at});
    join_subtree<Rule>(job, outer * pieces * inner + column, pieces, width, row);
    for (std::uint64_t index = 0; index < width; ++index)
      fit &= rule.store(row[index], job.on_host.data, at++);
    column += width;
    if (column == inner) {
      column = 0;
      ++outer;
    }
  }
  return fit;
}

}  // namespace

AlongReduction::AlongReduction(const Strided& given, MutableView to, const ReduceAxes& axes,
                               ReduceOp op)
    : values(given),
      results(to),
      kind{op, given.dtype, to.dtype, axes.length},
      layout(lay_out_along(axes, given, op)),
      total_bytes(with_rule(kind, []<class Rule>(Rule) { return sizeof(typename Rule::Total); })) {
  validate_along(given, to, axes, op);
}

std::byte* AlongReduction::room_for_totals() {
  totals.resize(layout.slabs * layout.inner * total_bytes);
  return totals.data();
}

Plan AlongReduction::plan() const {
  Plan plan{.name = "reduce",
            .variant = std::string(name(values.dtype)) + " " + std::string(name(kind.op)),
            .tasks = task_count(layout.slabs, layout.task_slabs) * layout.slab_tasks,
            .task_bytes =
                layout.task_slabs * layout.piece_rows * layout.task_columns * size_of(values.dtype),
            .bytes = values.bytes().size,
            .repeatable = true};
  for (const std::uint64_t figure : {layout.piece_rows, layout.task_columns}) {
    plan.variant.append("/").append(std::to_string(std::bit_width(figure)));
  }
  if (values.is_packed() && layout.slab_tasks == 1) {
    plan.uses.push_back(read(View(values)).rows([all = layout](Range tasks) {
      const Range slabs = items_of(tasks, all.task_slabs, all.slabs);
      return Range{all.slab(slabs.begin).first, all.slab(slabs.end).first};
    }));
  } else if (values.is_packed()) {
    plan.uses.push_back(read_all(View(values)));
  } else {
    plan.variant += " strided";
    plan.uses.push_back(read_all(memory_of(values)));
  }
  if (!writes_results()) return plan;
  const auto totals_of = [all = layout](Range tasks) { return all.totals_of(tasks); };
  plan.uses.push_back(layout.inner % layout.task_columns == 0
                          ? overwrite(results).per_task(layout.task_slabs * layout.task_columns)
                          : overwrite(results).rows(totals_of));
  return plan;
}

void AlongReduction::cpu(const Claim& claim, State& state) const {
  for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task) {
    if (claim.cancelled()) return;
    reduce_task(*this, task, claim, state);
  }
  if (!writes_results()) state.found.push_back(layout.totals_of(claim.tasks()));
}

void AlongReduction::merge(State& state) {
  overflowed |= state.overflowed;
  const std::byte* from = state.totals.data();
  for (const Range& found : state.found) {
    std::memcpy(room_for_totals() + found.begin * total_bytes, from, found.size() * total_bytes);
    from += found.size() * total_bytes;
  }
}

void AlongReduction::finish(Runtime& runtime) {
  if (is_joined) return;
  view_on_host(on_host.bytes(), true);
  std::atomic<bool> fit = true;
  const std::uint64_t grain = task_count(1 << 16, layout.pieces * joined_columns) * joined_columns;
  with_rule(kind, [&](const auto& rule) {
    share_out(runtime, results.size, grain, [&](Range part) {
      if (!join_pieces(*this, rule, part)) fit = false;
    });
  });
  overflowed |= !fit;
}

}  // namespace detail

Report reduce_into(Runtime& runtime, const Strided& values, MutableView results,
                   const ReduceAxes& axes, ReduceOp op, const RunOptions& run) {
  detail::AlongReduction reduction(values, results, axes, op);
  const bool is_sent = results.on_device && !reduction.writes_results();
  std::vector<std::uint64_t> to_send(is_sent ? results.size : 0);
  reduction.on_host = is_sent ? MutableView(to_send.data(), results.size, results.dtype) : results;
  // The GPU that holds the values may put the results there as the run ends.
  if (values.on_device && !reduction.writes_results())
    detail::view_on_host(reduction.on_host.bytes(), true);
  Report report = runtime.run(reduction, run);
  if (!reduction.writes_results()) reduction.finish(runtime);
  if (is_sent) {
    pad_into(runtime, View(reduction.on_host), results, {.axes = {{results.size}}},
             {.cuda_stream = run.cuda_stream});
  }
  if (!reduction.overflowed) return report;
  throw detail::SumOverflow("a sum overflows " + std::string(name(results.dtype)) +
                            "; convert the values to f64 for a rounded one");
}

}  // namespace yoke

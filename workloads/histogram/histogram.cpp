#include "yoke/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <iterator>
#include <string>
#include <utility>

#include "histogram/core.hpp"
#include "histogram/edges.hpp"
#include "histogram/slot_counts.hpp"

namespace yoke {
namespace {

// Up to 8 MiB for each worker. Beyond that, clearing and merging cost more than atomics do.
constexpr std::uint32_t most_private_slots = 1 << 21;

// A claim split by output reads all the samples, and must still notice a cancellation.
constexpr std::size_t bytes_between_checks = 16 << 20;

bool has_range(const HistogramOptions& options) {
  return options.range || options.extent || options.has_edges();
}

HistogramResult result_of(const detail::Tally& tally, const detail::Edges& edges) {
  HistogramResult result{.edges = edges.nearest, .exact_edges = edges.exact};
  const auto whole = [](double count) { return static_cast<std::uint64_t>(count); };
  for (auto row = tally.table.begin(); row != tally.table.end(); row += tally.row_size) {
    const auto above = row + tally.row_size - 2;
    if (tally.selection.weights) {
      result.sums.insert(result.sums.end(), row + 1, above);
    } else {
      std::transform(row + 1, above, std::back_inserter(result.counts), whole);
    }
    result.below += whole(*row);
    result.above += whole(above[0]);
    result.nan += whole(above[1]);
  }
  return result;
}

detail::Edges edges_known_ahead(const View& samples, const HistogramOptions& options) {
  detail::validate(samples.dtype, options);
  detail::validate(samples, options.selection);
  if (reinterpret_cast<std::uintptr_t>(samples.data) % size_of(samples.dtype) != 0) {
    throw InvalidArgument("the samples are not aligned for their type");
  }
  if (options.split == Split::output && detail::is_selective(options.selection)) {
    throw InvalidArgument("a split by output takes no weights, mask or groups");
  }
  if (Histogram::needs_extent(samples.dtype, options)) {
    throw InvalidArgument("this histogram needs a range, or the extent of its samples");
  }
  if (!has_range(options)) return {};
  return detail::make_edges(samples.dtype, options);
}

}  // namespace

detail::HistogramCore::HistogramCore(View all_samples, const HistogramOptions& given)
    : samples(all_samples),
      options(given),
      edges(edges_known_ahead(samples, options)),
      slots(samples.dtype, edges) {
  if (is_selective(options.selection)) {
    tally.emplace(samples, options.selection, options.task_size, slots, edges);
  } else {
    table.resize(slots.count());
  }
}

Histogram::Histogram(View samples, const HistogramOptions& options)
    : core_(std::make_shared<detail::HistogramCore>(samples, options)) {}

bool Histogram::needs_extent(DType dtype, const HistogramOptions& options) {
  return !has_range(options) && (size_of(dtype) > 2 || options.split == Split::output ||
                                 detail::is_selective(options.selection));
}

Plan Histogram::plan() const {
  if (core_->tally) return core_->tally->plan();
  const View& samples = core_->samples;
  const HistogramOptions& options = core_->options;
  const Bytes bytes = samples.bytes();
  Plan plan{.name = "hist",
            .variant = std::string(name(samples.dtype)) + "/" +
                       std::to_string(std::bit_width(core_->slots.count())),
            .repeatable = true};
  if (options.split == Split::output) {
    const std::uint64_t bins = core_->edges.bins();
    plan.variant += "/output";
    plan.tasks = samples.size != 0 ? bins : 0;
    plan.task_bytes = task_count(bytes.size, bins);
    plan.bytes = bytes.size;
    plan.uses = {read_all(samples)};
    plan.costly_claims = plan.per_lease_only = true;
    return plan;
  }
  const std::uint64_t size = size_of(samples.dtype);
  const std::uint64_t task_size = detail::samples_in_task(samples, options.task_size);
  plan.tasks = task_count(samples.size, task_size);
  plan.task_bytes = task_size * size;
  plan.input = bytes;
  return plan;
}

void Histogram::before_run() {
  if (!std::exchange(core_->has_run, true)) return;
  std::ranges::fill(core_->table, 0);
  if (core_->tally) core_->tally->before_run();
}

// An emulated GPU always counts apart, so that its counts can be dropped if it fails.
Histogram::State Histogram::make_state(Side side) {
  if (core_->tally) return {nullptr, core_->tally->make_state(side)};
  if (side == Side::cpu && core_->slots.count() > most_private_slots) return {};
  return {std::make_shared<detail::SlotCounts>(core_->slots), nullptr};
}

void Histogram::cpu(const Claim& claim, State& state) {
  if (core_->tally) return core_->tally->cpu(claim, state.selective);
  std::span<const std::byte> samples = claim.input<std::byte>();
  Range wanted{0, core_->slots.count()};
  if (core_->options.split == Split::output) {
    samples = {claim.data<const std::byte>(0), core_->samples.bytes().size};
    wanted = core_->slots.owned_by(claim.tasks(), core_->edges);
    if (wanted.empty()) return;
  }
  while (!samples.empty() && !claim.cancelled()) {
    const std::span<const std::byte> part =
        samples.first(std::min(samples.size(), bytes_between_checks));
    samples = samples.subspan(part.size());
    if (state.plain) {
      state.plain->count(part, wanted);
    } else {
      detail::count_into_shared(core_->slots, part, wanted, core_->table);
    }
  }
}

void Histogram::merge(State& state) {
  if (state.selective) detail::Tally::merge(state.selective);
  if (state.plain) state.plain->move_into(core_->table);
}

HistogramResult Histogram::result() const {
  if (core_->tally) return result_of(*core_->tally, core_->edges);
  if (!core_->edges.empty()) return core_->slots.fold(core_->table, core_->edges);
  HistogramOptions options = core_->options;
  options.extent = core_->slots.extent(core_->table);
  return core_->slots.fold(core_->table, detail::make_edges(core_->samples.dtype, options));
}

void Interval::merge(const Interval& other) {
  if (other.lo < lo || std::isnan(other.lo)) lo = other.lo;
  if (other.hi > hi || std::isnan(other.hi)) hi = other.hi;
}

void HistogramResult::merge(const HistogramResult& other) {
  if (edges != other.edges || exact_edges != other.exact_edges) {
    throw InvalidArgument(
        "histograms with different edges cannot be merged; give them the same range or extent");
  }
  if (counts.size() != other.counts.size() || sums.size() != other.sums.size()) {
    throw InvalidArgument("histograms that differ in their groups or weights cannot be merged");
  }
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus{});
  std::ranges::transform(sums, other.sums, sums.begin(), std::plus{});
  below += other.below;
  above += other.above;
  nan += other.nan;
}

Interval detail::selected_extent(Runtime& runtime, View samples, const Selection& selection,
                                 const RunOptions& run) {
  if (!selection.mask) return extent(runtime, samples, run);
  return masked_extent(samples.dtype, [&](const DigitPass& pass) {
    return count_digits(runtime, samples,
                        {.mask = selection.mask, .read_mask = selection.read_mask}, pass, run);
  });
}

HistogramRun histogram(Runtime& runtime, View samples, const HistogramOptions& options,
                       const RunOptions& run) {
  detail::validate(samples.dtype, options);
  HistogramOptions complete = options;
  if (Histogram::needs_extent(samples.dtype, options)) {
    complete.extent = detail::selected_extent(runtime, samples, options.selection, run);
  }
  Histogram workload(samples, complete);
  Report report = runtime.run(workload, run);
  return {workload.result(), std::move(report)};
}

}  // namespace yoke

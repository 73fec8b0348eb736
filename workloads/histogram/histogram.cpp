#include "yoke/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "histogram/core.hpp"
#include "histogram/edges.hpp"
#include "histogram/slot_counts.hpp"
#include "view_checks.hpp"

namespace yoke {
namespace {

// Each task costs a block one ticket, which counts for more at the speed of GPU memory. On the
// host, smaller tasks let the two sides end closer together.
constexpr std::uint64_t host_task_bytes = 64 << 10;
constexpr std::uint64_t device_task_bytes = 256 << 10;
// A block's 32-bit counters must hold a whole task.
constexpr std::uint64_t most_task_samples = 1 << 30;
// Up to 8 MiB for each worker. Beyond that, clearing and merging cost more than atomics do.
constexpr std::uint32_t most_private_slots = 1 << 21;

// A claim split by output reads all the samples, and must still notice a cancellation.
constexpr std::size_t bytes_between_checks = 16 << 20;

std::vector<double> edges_known_ahead(const View& samples, const HistogramOptions& options) {
  detail::validate(samples.dtype, options);
  if (reinterpret_cast<std::uintptr_t>(samples.data) % size_of(samples.dtype) != 0) {
    throw InvalidArgument("the samples are not aligned for their type");
  }
  if (Histogram::needs_extent(samples.dtype, options)) {
    throw InvalidArgument("this histogram needs a range, or the extent of its samples");
  }
  if (!options.range && !options.extent) return {};
  return detail::make_edges(samples.dtype, options);
}

}  // namespace

detail::HistogramCore::HistogramCore(View all_samples, const HistogramOptions& given)
    : samples(all_samples),
      options(given),
      edges(edges_known_ahead(samples, options)),
      slots(samples.dtype, edges),
      table(slots.count()) {}

Histogram::Histogram(View samples, const HistogramOptions& options)
    : core_(std::make_shared<detail::HistogramCore>(samples, options)) {}

bool Histogram::needs_extent(DType dtype, const HistogramOptions& options) {
  return !options.range && !options.extent &&
         (size_of(dtype) > 2 || options.split == Split::output);
}

Plan Histogram::plan() const {
  const View& samples = core_->samples;
  const HistogramOptions& options = core_->options;
  const Bytes bytes = samples.bytes();
  Plan plan{.name = "hist",
            .variant = std::string(name(samples.dtype)) + "/" +
                       std::to_string(std::bit_width(core_->slots.count())),
            .repeatable = true};
  if (options.split == Split::output) {
    const std::uint64_t bins = core_->edges.size() - 1;
    plan.variant += "/output";
    plan.tasks = samples.size != 0 ? bins : 0;
    plan.task_bytes = task_count(bytes.size, bins);
    plan.bytes = bytes.size;
    plan.uses = {read_all(samples)};
    plan.costly_claims = plan.per_lease_only = true;
    return plan;
  }
  const std::uint64_t size = size_of(samples.dtype);
  const std::uint64_t task_size =
      options.task_size != 0
          ? std::min(options.task_size, most_task_samples)
          : (detail::may_be_on_gpu(samples) ? device_task_bytes : host_task_bytes) / size;
  plan.tasks = task_count(samples.size, task_size);
  plan.task_bytes = task_size * size;
  plan.input = bytes;
  return plan;
}

void Histogram::before_run() {
  if (std::exchange(core_->has_run, true)) std::ranges::fill(core_->table, 0);
}

// An emulated GPU always counts apart, so that its counts can be dropped if it fails.
Histogram::State Histogram::make_state(Side side) {
  if (side == Side::cpu && core_->slots.count() > most_private_slots) return nullptr;
  return std::make_shared<detail::SlotCounts>(core_->slots);
}

void Histogram::cpu(const Claim& claim, State& state) {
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
    if (state) {
      state->count(part, wanted);
    } else {
      detail::count_into_shared(core_->slots, part, wanted, core_->table);
    }
  }
}

void Histogram::merge(State& state) {
  if (state) state->move_into(core_->table);
}

HistogramResult Histogram::result() const {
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
  if (edges != other.edges || counts.size() != other.counts.size()) {
    throw InvalidArgument(
        "histograms with different edges cannot be merged; give them the same range or extent");
  }
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus{});
  below += other.below;
  above += other.above;
  nan += other.nan;
}

HistogramRun histogram(Runtime& runtime, View samples, const HistogramOptions& options,
                       const RunOptions& run) {
  detail::validate(samples.dtype, options);
  HistogramOptions complete = options;
  if (Histogram::needs_extent(samples.dtype, options)) {
    complete.extent = extent(runtime, samples, run);
  }
  Histogram workload(samples, complete);
  Report report = runtime.run(workload, run);
  return {workload.result(), std::move(report)};
}

}  // namespace yoke

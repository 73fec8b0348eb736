#include "yoke/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "histogram/binned_fill.hpp"
#include "yoke/detail/share_out.hpp"

namespace yoke {
namespace {

template <class Result>
void add_totals(Result& result, const Result& other) {
  if (result.edges != other.edges || result.exact_edges != other.exact_edges) {
    throw InvalidArgument(
        "histograms with different edges cannot be merged; give them the same range or extent");
  }
  if (result.counts.size() != other.counts.size() || result.sums.size() != other.sums.size()) {
    throw InvalidArgument("histograms that differ in their groups or weights cannot be merged");
  }
  std::ranges::transform(result.counts, other.counts, result.counts.begin(), std::plus{});
  std::ranges::transform(result.sums, other.sums, result.sums.begin(), std::plus{});
}

/// Whether a pass for the extent of 16-bit samples costs less than a slot for each value would.
bool is_quicker_in_two(const Strided& samples) {
  constexpr std::uint64_t most_on_host = 1 << 23;
  return size_of(samples.dtype) == 2 && samples.memory().data != nullptr &&
         (samples.on_device || samples.size <= most_on_host);
}

/// Checks the axes, and finds the extent of each that needs it.
void complete_axes(Runtime& runtime, std::vector<HistogramAxis>& axes, const Selection& selection,
                   const RunOptions& run) {
  if (axes.empty() || axes.size() > max_histogram_axes) {
    throw InvalidArgument("a histogram has from 1 to " + std::to_string(max_histogram_axes) +
                          " axes");
  }
  for (const auto& [samples, options] : axes) {
    detail::validate(samples.dtype, options);
    if (detail::is_selective(options.selection)) {
      throw InvalidArgument("an axis has no selection of its own; give one for all of them");
    }
    if (samples.size != axes.front().samples.size) {
      throw InvalidArgument("each axis must have the same number of samples");
    }
  }
  const bool is_plain = axes.size() == 1 && !detail::is_selective(selection);
  for (auto& [samples, options] : axes) {
    const bool takes_one_pass =
        is_plain && !Histogram::needs_extent(samples.dtype, options) && !is_quicker_in_two(samples);
    if (!detail::has_range(options) && !takes_one_pass) {
      options.extent = detail::selected_extent(runtime, samples, selection, run);
    }
  }
}

detail::HistogramFill counting_fill(const Strided& samples, std::uint64_t bins,
                                    const Selection& selection) {
  if (bins > max_counts) {
    throw InvalidArgument("a count of each integer would have more than " +
                          std::to_string(max_counts) + " bins");
  }
  return {{detail::BinAxis::counting(samples.dtype, static_cast<std::uint32_t>(bins))},
          {samples},
          selection};
}

}  // namespace

Histogram::Histogram(const Strided& samples, const HistogramOptions& options)
    : binned_(std::make_shared<detail::BinnedFill>(std::vector{HistogramAxis{samples, options}},
                                                   options.selection)) {}

bool Histogram::needs_extent(DType dtype, const HistogramOptions& options) {
  return !detail::has_range(options) && (size_of(dtype) > 2 || options.split == Split::output ||
                                         detail::is_selective(options.selection));
}

Plan Histogram::plan() const { return binned_->fill.plan(); }
void Histogram::before_run() { binned_->fill.before_run(); }
Histogram::State Histogram::make_state(Side side) { return binned_->fill.make_state(side); }
void Histogram::cpu(const Claim& claim, State& state) { binned_->fill.cpu(claim, state); }
void Histogram::merge(State& state) { detail::HistogramFill::merge(state); }
HistogramResult Histogram::result() const { return binned_->result(false); }

void Interval::merge(const Interval& other) {
  if (other.lo < lo || std::isnan(other.lo)) lo = other.lo;
  if (other.hi > hi || std::isnan(other.hi)) hi = other.hi;
}

void HistogramResult::merge(const HistogramResult& other) {
  add_totals(*this, other);
  below += other.below;
  above += other.above;
  nan += other.nan;
}

void JointHistogram::merge(const JointHistogram& other) {
  add_totals(*this, other);
  outside += other.outside;
}

Interval detail::selected_extent(Runtime& runtime, const Strided& samples,
                                 const Selection& selection, const RunOptions& run) {
  if (!selection.mask) return extent(runtime, samples, run);
  return masked_extent(samples.dtype, [&](const DigitPass& pass) {
    return count_digits(runtime, samples,
                        {.mask = selection.mask, .read_mask = selection.read_mask}, pass, run);
  });
}

HistogramRun histogram(Runtime& runtime, const Strided& samples, const HistogramOptions& options,
                       const RunOptions& run) {
  std::vector axes{HistogramAxis{samples, options}};
  const Selection selection = std::exchange(axes.front().options.selection, {});
  complete_axes(runtime, axes, selection, run);
  detail::BinnedFill binned(axes, selection);
  Report report = runtime.run(binned.fill, run);
  return {binned.result(true), std::move(report)};
}

JointHistogramRun histogramdd(Runtime& runtime, const std::vector<HistogramAxis>& axes,
                              const Selection& selection, const RunOptions& run) {
  std::vector<HistogramAxis> complete = axes;
  complete_axes(runtime, complete, selection, run);
  detail::BinnedFill binned(complete, selection);
  Report report = runtime.run(binned.fill, run);
  HistogramResult totals = binned.totals(true);
  JointHistogramRun joint{{.counts = std::move(totals.counts),
                           .sums = std::move(totals.sums),
                           .outside = totals.below + totals.above + totals.nan},
                          std::move(report)};
  for (const detail::BinEdges& edges : binned.edges) {
    joint.edges.push_back(edges.all());
    joint.exact_edges.push_back(edges.exact);
  }
  return joint;
}

Report detail::histogram_into(Runtime& runtime, std::vector<HistogramAxis> axes,
                              const Selection& selection, MutableView totals,
                              std::span<const MutableView> edges, const RunOptions& run) {
  complete_axes(runtime, axes, selection, run);
  BinnedFill binned(axes, selection,
                    std::ranges::count(edges, DType::f32, &MutableView::dtype) == 0);
  if (!binned.folds) binned.fill.add_into(totals);
  Report report = runtime.run(binned.fill, run);
  if (binned.folds) {
    const std::span to = totals.as<std::uint64_t>();
    std::ranges::transform(to, binned.totals(true).counts, to.begin(), std::plus{});
  }
  for (std::size_t axis = 0; axis < edges.size(); ++axis) {
    share_out(runtime, edges[axis].size, shared_out_cells,
              [&](Range some) { binned.edges[axis].write(some, edges[axis]); });
  }
  return report;
}

HistogramRun bincount(Runtime& runtime, const Strided& samples, std::uint64_t min_bins,
                      const Selection& selection, const RunOptions& run) {
  if (is_float(samples.dtype)) throw InvalidArgument("bincount needs integer samples");
  detail::validate(samples, selection);
  const Interval extent = detail::selected_extent(runtime, samples, selection, run);
  if (extent.lo < 0) throw InvalidArgument("bincount needs samples that are not negative");
  const auto bins = std::max(min_bins, static_cast<std::uint64_t>(std::clamp<long double>(
                                           extent.hi + 1, 0, max_counts + 1)));
  if (bins == 0) return {};
  detail::HistogramFill fill = counting_fill(samples, bins, selection);
  Report report = runtime.run(fill, run);
  return {{.counts = std::move(fill.counts), .sums = std::move(fill.sums)}, std::move(report)};
}

detail::CountedIntegers detail::bincount_into(Runtime& runtime, const Strided& samples,
                                              std::uint64_t bins, const Selection& selection,
                                              MutableView totals, const RunOptions& run) {
  validate(samples, selection);
  HistogramFill fill = counting_fill(samples, bins, selection);
  fill.add_into(totals);
  Report report = runtime.run(fill, run);
  return {fill.outer == decltype(fill.outer){}, std::move(report)};
}

}  // namespace yoke

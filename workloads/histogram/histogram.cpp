#include "yoke/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "histogram/edges.hpp"
#include "histogram/fill.hpp"

namespace yoke {
namespace {

bool has_range(const HistogramOptions& options) {
  return options.range || options.extent || options.has_edges();
}

/// Adds up the places of each bin.
HistogramResult result_of(const detail::HistogramFill& fill, detail::BinEdges edges) {
  const std::vector<std::uint32_t> firsts = fill.axis.first_places(edges);
  const std::uint32_t row_size = fill.axis.row_size();
  const auto whole = [](double count) {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(count));  // One instruction.
  };
  HistogramResult result;
  const auto add_up = [&](auto& totals, auto convert) {
    totals.resize(fill.selection.groups.count * edges.bins());
    auto total = totals.begin();
    for (auto row = fill.table.begin(); row != fill.table.end(); row += row_size) {
      const auto sum = [&](std::uint32_t first, std::uint32_t end) {
        return end - first == 1 ? row[first] : std::reduce(row + first, row + end);
      };
      result.below += whole(sum(0, firsts.front()));
      total = std::transform(
          firsts.begin(), firsts.end() - 1, firsts.begin() + 1, total,
          [&](std::uint32_t first, std::uint32_t end) { return convert(sum(first, end)); });
      result.above += whole(sum(firsts.back(), row_size - 1));
      result.nan += whole(row[row_size - 1]);
    }
  };
  fill.selection.weights ? add_up(result.sums, std::identity{}) : add_up(result.counts, whole);
  result.edges = std::move(edges.nearest);
  result.exact_edges = std::move(edges.exact);
  return result;
}

detail::BinEdges edges_known_ahead(const View& samples, const HistogramOptions& options) {
  detail::validate(samples.dtype, options);
  detail::validate(samples, options.selection);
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

Histogram::Histogram(View samples, const HistogramOptions& options)
    : options_(options),
      edges_(std::make_shared<detail::BinEdges>(edges_known_ahead(samples, options))),
      // Groups need short rows. Weights need to know which samples are in no bin.
      fill_(std::make_shared<detail::HistogramFill>(
          samples, options.selection,
          detail::BinAxis(samples.dtype, *edges_, detail::is_selective(options.selection)),
          options.task_size)) {
  if (options.split == Split::output) fill_->task_edges = edges_.get();
}

bool Histogram::needs_extent(DType dtype, const HistogramOptions& options) {
  return !has_range(options) && (size_of(dtype) > 2 || options.split == Split::output ||
                                 detail::is_selective(options.selection));
}

Plan Histogram::plan() const { return fill_->plan(); }
void Histogram::before_run() { fill_->before_run(); }
Histogram::State Histogram::make_state(Side side) { return fill_->make_state(side); }
void Histogram::cpu(const Claim& claim, State& state) { fill_->cpu(claim, state); }
void Histogram::merge(State& state) { detail::HistogramFill::merge(state); }

HistogramResult Histogram::result() const {
  if (!edges_->empty()) return result_of(*fill_, *edges_);
  HistogramOptions options = options_;
  options.extent = fill_->axis.extent(fill_->table);
  return result_of(*fill_, detail::make_edges(fill_->samples.dtype, options));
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

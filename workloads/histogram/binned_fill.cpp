#include "histogram/binned_fill.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace yoke::detail {
namespace {

std::vector<BinEdges> edges_known_ahead(const std::vector<HistogramAxis>& axes,
                                        const Selection& selection, bool wide) {
  const bool is_plain = axes.size() == 1 && !is_selective(selection);
  std::vector<BinEdges> edges;
  edges.reserve(axes.size());
  for (const auto& [samples, options] : axes) {
    validate(samples.dtype, options);
    validate(samples, selection);
    if (options.split == Split::output && !(is_plain && samples.is_packed())) {
      throw InvalidArgument(
          "a split by output takes no weights, mask or groups, and one axis of packed samples");
    }
    if (!has_range(options) && (!is_plain || Histogram::needs_extent(samples.dtype, options))) {
      throw InvalidArgument("this histogram needs a range, or the extent of its samples");
    }
    const DType dtype = wide && is_float(samples.dtype) ? DType::f64 : samples.dtype;
    edges.push_back(has_range(options) ? make_edges(dtype, options) : BinEdges{});
  }
  return edges;
}

HistogramFill fill_for(const std::vector<HistogramAxis>& axes, const std::vector<BinEdges>& edges,
                       const Selection& selection, bool folds) {
  std::vector<BinAxis> by;
  std::vector<Strided> samples;
  by.reserve(axes.size());
  samples.reserve(axes.size());
  for (const HistogramAxis& axis : axes) {
    by.emplace_back(axis.samples.dtype, edges[by.size()], !folds, axis.samples.size);
    samples.push_back(axis.samples);
  }
  return {std::move(by), samples, selection, axes.front().options.task_size};
}

}  // namespace

bool has_range(const HistogramOptions& options) {
  return options.range || options.extent || options.has_edges();
}

BinnedFill::BinnedFill(const std::vector<HistogramAxis>& axes, const Selection& selection,
                       bool wide_edges)
    : edges(edges_known_ahead(axes, selection, wide_edges)),
      options(edges.front().empty() ? axes.front().options : HistogramOptions{}),
      folds(edges.front().empty() || axes.front().options.split == Split::output),
      edges_from_counts(edges.front().empty()),
      fill(fill_for(axes, edges, selection, folds)) {
  if (axes.front().options.split == Split::output) fill.task_edges = edges.data();
}

HistogramResult BinnedFill::totals(bool done) {
  if (fill.totals.data == nullptr) fill.before_run();
  const auto hand_over = [&]<class Own>(Own& own) { return done ? Own(std::move(own)) : Own(own); };
  const auto [below, above, nan] = fill.outer;
  BinEdges& used = edges.front();
  HistogramResult result{.below = below, .above = above, .nan = nan};
  if (folds) {
    const BinAxis& axis = fill.axes.front();
    std::vector<std::uint64_t> row(1 + fill.counts.size() + 2);
    std::ranges::copy(fill.counts, row.begin() + 1);
    if (edges_from_counts) {
      options.extent = axis.extent(row);
      used = make_edges(fill.feeds.front().elements().dtype, options);
    }
    const std::vector<std::uint32_t> firsts = axis.first_places(used);
    const auto sum = [&](std::size_t first, std::size_t end) {
      return std::reduce(row.data() + first, row.data() + end);
    };
    result.counts.resize(used.bins());
    std::transform(firsts.begin(), firsts.end() - 1, firsts.begin() + 1, result.counts.begin(),
                   sum);
    result.below += sum(0, firsts.front());
    result.above += sum(firsts.back(), row.size());
  } else {
    result.counts = hand_over(fill.counts);
    result.sums = hand_over(fill.sums);
  }
  return result;
}

HistogramResult BinnedFill::result(bool done) {
  HistogramResult result = totals(done);
  result.edges = edges.front().all();
  result.exact_edges = edges.front().exact;
  return result;
}

}  // namespace yoke::detail

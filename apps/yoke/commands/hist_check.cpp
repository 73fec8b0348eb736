#include "commands/hist_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "yoke/partial.hpp"

namespace yoke::cli {
namespace {

std::vector<double> sizes_of(View weights) {
  std::vector<double> sizes;
  dispatch(weights.dtype, [&]<class T>(T) {
    for (const T weight : weights.as<T>()) sizes.push_back(std::abs(static_cast<double>(weight)));
  });
  return sizes;
}

/// `sizes` are the same sums with the size of each weight.
std::string sums_mismatch(const std::vector<double>& got, const std::vector<double>& expected,
                          const std::vector<double>& sizes, std::uint64_t samples) {
  for (std::size_t bin = 0; bin < expected.size(); ++bin) {
    const double sum = got.at(bin);
    const double bound = static_cast<double>(samples) * 0x1p-52 * sizes[bin];
    if (std::isfinite(bound) ? std::abs(sum - expected[bin]) <= bound
                             : !std::isfinite(sum) || std::isfinite(expected[bin]))
      continue;
    return fmt::format("sum {} is {}, and the reference has {}", bin, sum, expected[bin]);
  }
  return {};
}

long double exact_at(View array, std::uint64_t at) {
  return dispatch(array.dtype, [&]<class T>(T) -> long double { return array.as<T>()[at]; });
}

std::uint64_t group_of(const Groups& groups, std::uint64_t sample) {
  if (groups.ends.empty()) return sample / groups.run % groups.count;
  return std::ranges::upper_bound(groups.ends, sample) - groups.ends.begin();
}

/// Where a point is counted among the totals; nothing if it is in no bin of some axis.
std::optional<std::uint64_t> cell_of(const std::vector<HistogramAxis>& axes,
                                     const std::vector<std::vector<long double>>& edges,
                                     const Groups& groups, std::uint64_t point) {
  std::uint64_t cell = group_of(groups, point);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::vector<long double>& own = edges[axis];
    const long double value = exact_at(axes[axis].samples, point);
    if (std::isnan(value) || value < own.front() || value > own.back()) return std::nullopt;
    const auto above = std::upper_bound(own.begin(), own.end() - 1, value);
    cell = cell * (own.size() - 1) + (above - own.begin() - 1);
  }
  return cell;
}

/// An array that is put together from its pieces, which come in order.
struct Joined {
  void append(const std::optional<View>& piece, std::uint64_t whole_size) {
    if (!piece) return;
    if (!view) {
      words.resize(task_count(whole_size * size_of(piece->dtype), sizeof(std::uint64_t)));
      view = View{words.data(), 0, piece->dtype};
    }
    std::copy_n(static_cast<const std::byte*>(piece->data), piece->bytes().size,
                reinterpret_cast<std::byte*>(words.data()) + view->bytes().size);
    view->size += piece->size;
  }

  std::vector<std::uint64_t> words;
  std::optional<View> view;
};

}  // namespace

HistCheck::HistCheck(plugin::Host& host, HistogramOptions options)
    : samples_(host.layout(0).size()), spans_samples_(!options.range && !options.has_edges()) {
  // The reference finds the extent for itself, so that pass is checked too.
  if (spans_samples_) {
    Interval& extent = options.extent.emplace(no_extent);
    host.for_each_piece(
        [&](View piece) { extent.merge(detail::plain_extent(piece, host.selection(piece))); });
  }
  Partials<HistogramResult> results;
  Partials<HistogramResult> sizes;
  std::uint64_t index = 0;
  host.for_each_piece([&](View piece) {
    options.selection = host.selection(piece);
    results.add(index, reference::histogram(piece, options));
    std::optional<Strided>& weights = options.selection.weights;
    std::deque<std::vector<double>> absolute;
    if (weights) weights = absolute.emplace_back(sizes_of(*weights));
    for (Strided& more : options.selection.more_weights)
      more = absolute.emplace_back(sizes_of(more));
    sizes.add(index++, weights ? reference::histogram(piece, options) : HistogramResult{});
  });
  expected_ = std::move(results).whole();
  sizes_ = std::move(sizes).whole();
}

std::string HistCheck::mismatch(const HistogramResult& got) const {
  if (got.edges != expected_.edges) {
    return "in the edges, " + plugin::difference(got.edges, expected_.edges);
  }
  if (got.exact_edges != expected_.exact_edges) return "the edges differ in their last digits";
  // The reference shares the making of the edges, so this is a check of its own.
  if (spans_samples_ && got.below + got.above != 0) return "the samples' own range leaves some out";
  if (got.counts != expected_.counts) {
    return "in the counts, " + plugin::difference(got.counts, expected_.counts);
  }
  std::string wrong = sums_mismatch(got.sums, expected_.sums, sizes_.sums, samples_);
  if (!wrong.empty()) return wrong;
  const bool outside_agree =
      got.below == expected_.below && got.above == expected_.above && got.nan == expected_.nan;
  return outside_agree ? "" : "the counts of samples in no bin differ";
}

std::string joint_mismatch(std::vector<HistogramAxis> axes, const Selection& selection,
                           const JointHistogram& got) {
  std::vector<std::vector<long double>> edges;
  std::uint64_t cells = selection.groups.count;
  for (auto& [samples, options] : axes) {
    if (options.extent) options.extent = detail::plain_extent(samples, selection);
    const HistogramResult alone = reference::histogram({nullptr, 0, samples.dtype}, options);
    if (alone.edges != got.edges[edges.size()] ||
        alone.exact_edges != got.exact_edges[edges.size()])
      return fmt::format("the edges of axis {} differ", edges.size());
    edges.push_back(alone.exact_edges);
    if (edges.back().empty()) edges.back().assign(alone.edges.begin(), alone.edges.end());
    cells *= alone.edges.size() - 1;
  }
  std::vector<Strided> weights = selection.more_weights;
  if (selection.weights) weights.insert(weights.begin(), *selection.weights);
  std::vector<std::uint64_t> counts(weights.empty() ? cells : 0);
  std::vector<double> sums(weights.size() * cells);
  std::vector<double> sizes(sums.size());
  std::uint64_t outside = 0;
  const std::uint64_t points = axes.front().samples.size;
  for (std::uint64_t point = 0; point < points; ++point) {
    if (selection.mask && exact_at(*selection.mask, point) == 0) continue;
    const std::optional<std::uint64_t> cell = cell_of(axes, edges, selection.groups, point);
    if (!cell) {
      ++outside;
      continue;
    }
    if (weights.empty()) ++counts[*cell];
    for (std::size_t which = 0; which < weights.size(); ++which) {
      const auto weight = static_cast<double>(exact_at(weights[which], point));
      sums[which * cells + *cell] += weight;
      sizes[which * cells + *cell] += std::abs(weight);
    }
  }
  if (got.counts != counts) return "in the counts, " + plugin::difference(got.counts, counts);
  if (got.outside != outside) return "the counts of points in no bin differ";
  return sums_mismatch(got.sums, sums, sizes, points);
}

std::string percentile_mismatch(plugin::Host& host, std::span<const double> percents,
                                std::span<const Scalar> got) {
  Joined samples;
  Joined weights;
  Joined mask;
  Selection whole;
  host.for_each_piece([&, size = host.layout(0).size()](View piece) {
    const Selection selection = host.selection(piece);
    whole.groups = selection.groups;
    samples.append(piece, size);
    weights.append(selection.weights, size);
    mask.append(selection.mask, size);
  });
  whole.weights = weights.view;
  whole.mask = mask.view;
  const std::vector<Scalar> expected =
      reference::percentiles(samples.view.value(), percents, whole);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    const bool are_zero = got[at].to<double>() == 0 && expected[at].to<double>() == 0;
    if (are_zero || got[at].text() == expected[at].text()) continue;
    return fmt::format("percentile {} is {}, and the reference has {}",
                       percents[at % percents.size()], got[at].text(), expected[at].text());
  }
  return {};
}

}  // namespace yoke::cli

#include "commands/hist_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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
    const std::vector<double> absolute = weights ? sizes_of(*weights) : std::vector<double>{};
    if (weights) weights = absolute;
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
  for (std::size_t bin = 0; bin < expected_.sums.size(); ++bin) {
    const double sum = got.sums.at(bin);
    const double bound = static_cast<double>(samples_) * 0x1p-52 * sizes_.sums[bin];
    if (std::isfinite(bound) ? std::abs(sum - expected_.sums[bin]) <= bound
                             : !std::isfinite(sum) || std::isfinite(expected_.sums[bin]))
      continue;
    return fmt::format("sum {} is {}, and the reference has {}", bin, sum, expected_.sums[bin]);
  }
  const bool outside_agree =
      got.below == expected_.below && got.above == expected_.above && got.nan == expected_.nan;
  return outside_agree ? "" : "the counts of samples in no bin differ";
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

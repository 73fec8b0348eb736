#include <cmath>

#include "histogram/edges.hpp"
#include "yoke/histogram.hpp"

namespace yoke::reference {
namespace {

template <class Function>
void for_each_value(View samples, Function function) {
  dispatch(samples.dtype, [&](auto zero) {
    for (const auto sample : samples.as<decltype(zero)>()) function(static_cast<double>(sample));
  });
}

}  // namespace

Interval extent(View samples) {
  Interval extent = no_extent;
  for_each_value(samples, [&](double value) {
    if (value < extent.lo || std::isnan(value)) extent.lo = value;
    if (value > extent.hi || std::isnan(value)) extent.hi = value;
  });
  return extent;
}

HistogramResult histogram(View samples, const HistogramOptions& options) {
  detail::validate(samples.dtype, options);
  HistogramOptions complete = options;
  if (!options.range && !options.extent) complete.extent = extent(samples);

  HistogramResult result{.edges = detail::make_edges(samples.dtype, complete)};
  const std::vector<double>& edges = result.edges;
  result.counts.resize(edges.size() - 1);
  const std::size_t last = result.counts.size() - 1;
  const double bins_per_half =
      static_cast<double>(last + 1) / (edges.back() / 2 - edges.front() / 2);
  for_each_value(samples, [&](double value) {
    if (std::isnan(value)) {
      ++result.nan;
    } else if (value < edges.front()) {
      ++result.below;
    } else if (value > edges.back()) {
      ++result.above;
    } else {
      // The guess only saves steps. The edges alone decide.
      const double guess = (value / 2 - edges.front() / 2) * bins_per_half;
      std::size_t bin = guess < static_cast<double>(last) ? static_cast<std::size_t>(guess) : last;
      while (value < edges[bin]) --bin;
      while (bin < last && value >= edges[bin + 1]) ++bin;
      ++result.counts[bin];
    }
  });
  return result;
}

}  // namespace yoke::reference

#include <algorithm>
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

Interval plain_extent(View samples) {
  Interval extent = no_extent;
  for_each_value(samples, [&](double value) {
    if (value < extent.lo || std::isnan(value)) extent.lo = value;
    if (value > extent.hi || std::isnan(value)) extent.hi = value;
  });
  return extent;
}

}  // namespace

HistogramResult histogram(View samples, const HistogramOptions& options) {
  detail::validate(samples.dtype, options);
  HistogramOptions complete = options;
  if (!options.range && !options.extent) complete.extent = plain_extent(samples);

  HistogramResult result{.edges = detail::make_edges(samples.dtype, complete)};
  const std::vector<double>& edges = result.edges;
  result.counts.resize(edges.size() - 1);
  for_each_value(samples, [&](double value) {
    if (std::isnan(value)) {
      ++result.nan;
    } else if (value < edges.front()) {
      ++result.below;
    } else if (value > edges.back()) {
      ++result.above;
    } else {
      ++result.counts[std::upper_bound(edges.begin(), edges.end() - 1, value) - edges.begin() - 1];
    }
  });
  return result;
}

}  // namespace yoke::reference

#include "histogram/edges.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "yoke/scalar.hpp"

namespace yoke::detail {
namespace {

std::string range_text(Interval range) {
  return "the range " + Scalar(range.lo).text() + " to " + Scalar(range.hi).text();
}

void require_finite(Interval range, const char* remedy) {
  if (std::isfinite(range.lo) && std::isfinite(range.hi)) return;
  throw InvalidArgument(range_text(range) + " is not finite" + remedy);
}

/// numpy.linspace, in the precision of Real.
template <class Real>
std::vector<double> spaced_evenly(Interval range, std::uint64_t bins) {
  auto lo = static_cast<Real>(range.lo);
  auto hi = static_cast<Real>(range.hi);
  if (lo == hi) {
    lo -= Real{0.5};
    hi += Real{0.5};
  }
  const Real step = (hi - lo) / static_cast<Real>(bins);
  std::vector<double> edges(bins + 1, hi);
  for (std::uint64_t i = 0; i < bins; ++i) edges[i] = static_cast<Real>(i) * step + lo;
  return edges;
}

std::vector<double> around_each_integer(Interval range) {
  const double first = std::ceil(range.lo);
  const double last = std::floor(range.hi);
  if (first > last) throw InvalidArgument(range_text(range) + " holds no integer");
  if (last - first >= static_cast<double>(max_bins)) {
    throw InvalidArgument("one bin for each integer in " + range_text(range) +
                          " is more than the limit of " + std::to_string(max_bins) + " bins");
  }
  if (std::max(-first, last) >= 0x1p52) {
    throw InvalidArgument(range_text(range) + " is too far from 0 for an edge between integers");
  }
  return spaced_evenly<double>({first - 0.5, last + 0.5},
                               static_cast<std::uint64_t>(last - first) + 1);
}

}  // namespace

void validate(DType dtype, const HistogramOptions& options) {
  if (options.bins == each_integer) {
    if (is_float(dtype)) throw InvalidArgument("one bin for each integer needs integer samples");
  } else if (options.bins == 0 || options.bins > max_bins) {
    throw InvalidArgument("the number of bins must be from 1 to " + std::to_string(max_bins));
  }
  if (options.range) require_finite(*options.range, "");
}

std::vector<double> make_edges(DType dtype, const HistogramOptions& options) {
  const Interval extent = options.extent.value_or(no_extent);
  const bool from_samples = !options.range && extent != no_extent;
  const Interval range = from_samples ? extent : options.range.value_or(Interval{0, 1});
  require_finite(range, ": the samples hold NaN or infinity, so give a range");
  if (range.lo > range.hi) {
    throw InvalidArgument(range_text(range) + " is reversed, so the edges would not increase");
  }
  if (options.bins == each_integer) return around_each_integer(range);

  // numpy works in f32 if the ends of the range come from f32 samples, and else rounds afterwards.
  const bool single = dtype == DType::f32;
  std::vector<double> edges = single && from_samples ? spaced_evenly<float>(range, options.bins)
                                                     : spaced_evenly<double>(range, options.bins);
  if (single) {
    for (double& edge : edges) edge = static_cast<float>(edge);
  }
  const auto not_increasing = [](double a, double b) {
    return !(a < b) || std::isinf(a) || std::isinf(b);
  };
  if (std::ranges::adjacent_find(edges, not_increasing) != edges.end()) {
    throw InvalidArgument(
        range_text(range) + " cannot be cut into " + std::to_string(options.bins) +
        " bins whose edges are finite and increase in " + (single ? "f32" : "f64"));
  }
  return edges;
}

}  // namespace yoke::detail

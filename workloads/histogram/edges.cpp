#include "histogram/edges.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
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

// Each rounds to a precision. One operation in double, so rounded, is that operation in the other.

double as_f64(double value) { return value; }
double as_f32(double value) { return static_cast<float>(value); }

double as_f16(double value) {
  constexpr int fraction_bits = 10, least_exponent = -14;
  if (value == 0 || !std::isfinite(value)) return value;
  const double unit = std::ldexp(1, std::max(std::ilogb(value), least_exponent) - fraction_bits);
  const double rounded = std::nearbyint(value / unit) * unit;
  return std::abs(rounded) > 65504 ? rounded * std::numeric_limits<double>::infinity() : rounded;
}

/// numpy.linspace, in the precision that `round` gives.
std::vector<double> spaced_evenly(Interval range, std::uint64_t bins, double (*round)(double)) {
  double lo = round(range.lo);
  double hi = round(range.hi);
  if (lo == hi) {
    lo = round(lo - 0.5);
    hi = round(hi + 0.5);
  }
  const double step = round(round(hi - lo) / round(static_cast<double>(bins)));
  std::vector<double> edges(bins + 1, hi);
  for (std::uint64_t i = 0; i < bins; ++i) {
    edges[i] = round(round(round(static_cast<double>(i)) * step) + lo);
  }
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
  return spaced_evenly({first - 0.5, last + 0.5}, static_cast<std::uint64_t>(last - first) + 1,
                       as_f64);
}

std::vector<double> spaced_by_ratio(Interval range, std::uint64_t bins, bool from_samples) {
  if (range.lo <= 0) {
    throw InvalidArgument("log bins need a range above 0, and " + range_text(range) + " is not" +
                          (from_samples ? "; it is that of the samples, so give one" : ""));
  }
  if (range.lo == range.hi) range = {range.lo / 2, range.hi * 2};
  std::vector<double> edges =
      spaced_evenly({std::log10(range.lo), std::log10(range.hi)}, bins, as_f64);
  for (double& edge : edges) edge = std::pow(10, edge);
  edges.front() = range.lo;
  edges.back() = range.hi;
  return edges;
}

void validate_edges(const HistogramOptions& options) {
  const std::vector<double>& edges = options.edges;
  if (options.range || options.log) {
    throw InvalidArgument("given edges go with neither a range nor log bins");
  }
  if (edges.size() < 2 || edges.size() > max_bins + 1) {
    throw InvalidArgument("there must be from 2 to " + std::to_string(max_bins + 1) + " edges");
  }
  const auto odd = std::ranges::adjacent_find(edges, [](double a, double b) { return !(a <= b); });
  if (odd == edges.end()) return;
  throw InvalidArgument("the edges must ascend, but " + Scalar(odd[0]).text() + " is followed by " +
                        Scalar(odd[1]).text());
}

}  // namespace

void validate_percents(std::span<const double> percents) {
  for (const double percent : percents) {
    if (percent >= 0 && percent <= 100) continue;
    throw InvalidArgument("a percentile must be from 0 to 100, not " + Scalar(percent).text());
  }
}

double weight_to_reach(double percent, double total, bool weighted) {
  const double share = percent / 100;
  if (!weighted) return std::ceil(total * share - 1) + 1;
  // numpy divides the running weight by the total. This is the least that then reaches the share.
  double reach = total * share;
  while (reach > 0 && reach / total >= share) reach = std::nextafter(reach, 0);
  while (reach / total < share) reach = std::nextafter(reach, total);
  return reach;
}

void validate(DType dtype, const HistogramOptions& options) {
  if (!options.edges.empty()) return validate_edges(options);
  if (options.log && options.bins == each_integer) {
    throw InvalidArgument("log bins need a number of bins, and not one for each integer");
  }
  if (options.bins == each_integer) {
    if (is_float(dtype)) throw InvalidArgument("one bin for each integer needs integer samples");
  } else if (options.bins == 0 || options.bins > max_bins) {
    throw InvalidArgument("the number of bins must be from 1 to " + std::to_string(max_bins));
  }
  if (options.range) require_finite(*options.range, "");
}

std::vector<double> make_edges(DType dtype, const HistogramOptions& options) {
  if (!options.edges.empty()) return options.edges;
  const Interval extent = options.extent.value_or(no_extent);
  const bool from_samples = !options.range && extent != no_extent;
  const Interval range =
      from_samples ? extent
                   : options.range.value_or(options.log ? Interval{1, 10} : Interval{0, 1});
  require_finite(range, ": the samples hold NaN or infinity, so give a range");
  if (range.lo > range.hi) {
    throw InvalidArgument(range_text(range) + " is reversed, so the edges would not increase");
  }
  if (options.bins == each_integer) return around_each_integer(range);

  // numpy works in the samples' precision if the ends of the range come from them, and else rounds
  // afterwards.
  const auto edges_in = [&](double (*round)(double)) {
    std::vector<double> edges = spaced_evenly(range, options.bins, from_samples ? round : as_f64);
    std::ranges::transform(edges, edges.begin(), round);
    return edges;
  };
  const auto not_increasing = [](double a, double b) {
    return !(a < b) || std::isinf(a) || std::isinf(b);
  };
  const bool single = dtype == DType::f32 && !options.log;
  if (single && options.half_edges) {
    // Where f16 is too coarse numpy gives up, and f32's edges serve.
    std::vector<double> edges = edges_in(as_f16);
    if (std::ranges::adjacent_find(edges, not_increasing) == edges.end()) return edges;
  }
  std::vector<double> edges = options.log ? spaced_by_ratio(range, options.bins, from_samples)
                                          : edges_in(single ? as_f32 : as_f64);
  if (std::ranges::adjacent_find(edges, not_increasing) != edges.end()) {
    throw InvalidArgument(
        range_text(range) + " cannot be cut into " + std::to_string(options.bins) +
        " bins whose edges are finite and increase in " + (single ? "f32" : "f64"));
  }
  return edges;
}

}  // namespace yoke::detail

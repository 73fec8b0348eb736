// Turns the options into bin edges: numpy's, or exact ones where a double would round a sample.
#pragma once

#include <span>
#include <vector>

#include "yoke/histogram.hpp"

namespace yoke::detail {

/// It holds any 64-bit integer, and the one after it.
__extension__ using Int128 = __int128;

/// As in a HistogramResult. Samples are compared with `exact`, unless that is empty.
struct BinEdges {
  std::vector<double> nearest{};
  std::vector<long double> exact{};

  [[nodiscard]] bool empty() const { return nearest.empty(); }
  [[nodiscard]] std::size_t bins() const { return nearest.size() - 1; }
};

/// Throws InvalidArgument for options that are wrong whatever the samples are.
void validate(DType dtype, const HistogramOptions& options);

void validate_percents(std::span<const double> percents, std::uint64_t groups);

/// The options must have edges, a range or an extent. Even edges of f32 samples are exact f32s.
/// Throws InvalidArgument if the range is not finite or the edges do not increase.
BinEdges make_edges(DType dtype, const HistogramOptions& options);

/// Rounds to the precision of some samples.
using Rounding = double (*)(double);

/// The range lies above 0. An edge that is a rational number is that number, after `round`.
std::vector<long double> spaced_by_ratio(Interval range, std::uint64_t bins, Rounding round);

}  // namespace yoke::detail

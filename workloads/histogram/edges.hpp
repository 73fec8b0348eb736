// Turns the options into bin edges, with numpy's arithmetic.
#pragma once

#include <span>
#include <vector>

#include "yoke/histogram.hpp"

namespace yoke::detail {

/// Throws InvalidArgument for options that are wrong whatever the samples are.
void validate(DType dtype, const HistogramOptions& options);

void validate_percents(std::span<const double> percents);

/// The options must have edges, a range or an extent. Even edges of f32 samples are exact f32s.
/// Throws InvalidArgument if the range is not finite or the edges do not increase.
std::vector<double> make_edges(DType dtype, const HistogramOptions& options);

}  // namespace yoke::detail

// Turns the options into bin edges, with numpy's arithmetic.
#pragma once

#include <vector>

#include "yoke/histogram.hpp"

namespace yoke::detail {

/// Throws InvalidArgument for options that are wrong whatever the samples are.
void validate(DType dtype, const HistogramOptions& options);

/// The options must have a range or an extent. For f32 samples every edge is an exact f32.
/// Throws InvalidArgument if the range is not finite or the edges do not increase.
std::vector<double> make_edges(DType dtype, const HistogramOptions& options);

}  // namespace yoke::detail

#pragma once

#include <string>

#include "yoke/histogram.hpp"

namespace yoke::cli {

/// The histogram as bars that fit a terminal of 80 columns. Many bins are merged into few rows.
/// `per` is what a group is, if there are groups.
std::string bar_chart(const HistogramResult& histogram, const std::string& per);

}  // namespace yoke::cli

#pragma once

#include <string>

#include "yoke/histogram.hpp"

namespace yoke::cli {

/// The histogram as bars that fit a terminal of 80 columns. Many bins are merged into few rows.
std::string bar_chart(const HistogramResult& histogram);

}  // namespace yoke::cli

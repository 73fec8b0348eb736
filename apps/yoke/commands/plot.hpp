#pragma once

#include <string>

#include "yoke/chart.hpp"
#include "yoke/histogram.hpp"

namespace yoke::cli {

/// A line of steps for each group, or a map of shades if there are many.
/// `per` is what a group is, if there are groups.
charts::Chart plot(const HistogramResult& histogram, const std::string& per, bool log_edges,
                   const std::string& subtitle);

}  // namespace yoke::cli

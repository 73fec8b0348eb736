#pragma once

#include <string>
#include <vector>

#include "yoke/chart.hpp"
#include "yoke/histogram.hpp"

namespace yoke::cli {

/// A line of steps for each group, or a map of shades if there are many.
/// `per` is what a group is, if there are groups.
charts::Chart plot(const HistogramResult& histogram, const std::string& per, bool log_edges,
                   const std::string& subtitle);

/// A map of shades for two axes, which have these `names`. The first runs down, as rows do.
charts::Chart plot(const JointHistogram& joint, const std::vector<std::string>& names,
                   bool log_edges, const std::string& subtitle);

}  // namespace yoke::cli

// What a Histogram holds.
#pragma once

#include <vector>

#include "histogram/slots.hpp"
#include "yoke/histogram.hpp"

namespace yoke::detail {

struct HistogramCore {
  HistogramCore(View all_samples, const HistogramOptions& given);

  View samples;
  HistogramOptions options;
  std::vector<double> edges;  ///< Empty if they are to come from the counts.
  Slots slots;
  std::vector<std::uint64_t> table;  ///< The count in each slot.
  bool has_run = false;
};

}  // namespace yoke::detail

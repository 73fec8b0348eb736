// What a Histogram holds.
#pragma once

#include <optional>
#include <vector>

#include "histogram/slots.hpp"
#include "histogram/tally.hpp"
#include "yoke/histogram.hpp"

namespace yoke::detail {

struct HistogramCore {
  HistogramCore(View all_samples, const HistogramOptions& given);

  View samples;
  HistogramOptions options;
  Edges edges;  ///< Empty if they are to come from the counts.
  Slots slots;
  std::optional<Tally> tally;        ///< With a selection, it does the work, and has the table.
  std::vector<std::uint64_t> table;  ///< The count in each slot.
  bool has_run = false;
};

}  // namespace yoke::detail

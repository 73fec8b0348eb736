// A fill whose axes come from HistogramOptions, and the result that it comes to.
#pragma once

#include <vector>

#include "histogram/fill.hpp"

namespace yoke::detail {

struct BinnedFill {
  /// Throws InvalidArgument for bad options, or where they lack an extent that they need.
  BinnedFill(const std::vector<HistogramAxis>& axes, const Selection& selection);
  BinnedFill(const BinnedFill&) = delete;
  BinnedFill& operator=(const BinnedFill&) = delete;

  /// For one axis. It copies the totals, or takes them if it is `done` with.
  HistogramResult result(bool done);

  /// The one axis has none if they are to come from the counts, by the `options`.
  std::vector<BinEdges> edges;
  HistogramOptions options;
  /// The totals are those of slots, which have yet to be added up into bins.
  bool folds;
  HistogramFill fill;
};

/// Whether the options say where the bins are.
bool has_range(const HistogramOptions& options);

}  // namespace yoke::detail

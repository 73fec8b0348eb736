// The plain references, a piece at a time, for data that is not in memory.
#pragma once

#include "yoke/histogram.hpp"
#include "yoke/reduce.hpp"

namespace yoke::stream {

// Each takes the type and size from its view, and the data from `run.read_input`.
// They throw Cancelled once `run.stop` is set.

HistogramResult reference_histogram(View samples, HistogramOptions options, const RunOptions& run);

/// Both have the same edges.
void add_counts(HistogramResult& whole, const HistogramResult& part);

struct ReferenceValue {
  Scalar value{};
  /// How far a sum in another order may lie from it; 0 where the bits must be the same.
  double allowance = 0;

  [[nodiscard]] bool admits(const Scalar& result) const;
};

ReferenceValue reference_reduction(View values, const ReduceOptions& options,
                                   const RunOptions& run);

}  // namespace yoke::stream

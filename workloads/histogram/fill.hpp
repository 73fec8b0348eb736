// The histogram engine: an axis finds each sample's place, and the sample's weight, or 1, is added
// there. Histograms and the passes for percentiles are all runs of it.
#pragma once

#include <memory>
#include <vector>

#include "histogram/bin_axis.hpp"
#include "yoke/histogram.hpp"

namespace yoke::detail {

/// Whether it has weights, a mask or groups.
bool is_selective(const Selection& selection);
/// Throws InvalidArgument unless the selection suits the samples.
void validate(View samples, const Selection& selection);

/// A workload. The selection must have been validated.
struct HistogramFill {
  HistogramFill(View all, const Selection& chosen, BinAxis by, std::uint64_t task_size = 0);

  [[nodiscard]] Plan plan() const;
  void before_run();
  std::shared_ptr<FillWorker> make_state(Side side);
  void cpu(const Claim& claim, std::shared_ptr<FillWorker>& worker) const;
  static void merge(std::shared_ptr<FillWorker>& worker);
  GpuBody gpu(GpuContext& gpu);

  [[nodiscard]] GroupMap groups() const;

  View samples;
  Selection selection;
  BinAxis axis;
  TaskLayout layout;
  /// Set for Split::output, where a task is one of the bins between these edges.
  const BinEdges* task_edges = nullptr;
  /// A row of the axis's places for each group. A double counts exactly up to 2^53.
  std::vector<double> table;
  bool has_run = false;
};

}  // namespace yoke::detail

// The histogram engine: the axes find each sample's place, and the sample's weight, or 1, is added
// there. Histograms and the passes for percentiles are all runs of it.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "histogram/bin_axis.hpp"
#include "strided/feed.hpp"
#include "yoke/histogram.hpp"

namespace yoke::detail {

inline constexpr unsigned most_feeds = max_histogram_axes + max_weights + 1;
/// A thread adds up or writes so many in about the time that it takes to hand them to it.
inline constexpr std::uint64_t shared_out_cells = 1 << 15;

/// Whether it has weights, a mask or groups.
bool is_selective(const Selection& selection);
/// Throws InvalidArgument unless the selection suits the samples.
void validate(const Strided& samples, const Selection& selection);

/// A workload. The selection must have been validated.
struct HistogramFill {
  /// There are `samples` for each axis.
  HistogramFill(std::vector<BinAxis> by, const std::vector<Strided>& samples,
                const Selection& selection, std::uint64_t wanted_task_size = 0);

  /// It then adds to these, and not to its own `counts` or `sums`.
  void add_into(MutableView given);

  [[nodiscard]] Plan plan() const;
  void before_run();
  std::shared_ptr<FillWorker> make_state(Side side);
  void cpu(const Claim& claim, std::shared_ptr<FillWorker>& worker) const;
  static void merge(std::shared_ptr<FillWorker>& worker);
  GpuBody gpu(GpuContext& gpu);

  [[nodiscard]] GroupMap group_map() const;
  /// Whether it only counts, along one axis.
  [[nodiscard]] bool counts_slots() const { return feeds.size() == 1 && !axes.front().by_digits(); }
  /// A workload is not told, so this takes the machine for a usual server.
  [[nodiscard]] unsigned likely_workers() const { return std::min(useful_workers, 16U); }
  [[nodiscard]] unsigned planes() const { return weights != 0 ? weights : 1; }
  [[nodiscard]] std::size_t plane_cells() const { return groups.count * row_cells; }

  std::vector<BinAxis> axes;
  /// The samples of each axis, then the weights, and then the mask if there is one.
  std::vector<Feed> feeds;
  unsigned weights;
  bool masked;
  Groups groups;
  std::uint64_t first;  ///< Where the samples start in all the data.
  std::uint64_t size;
  std::uint32_t row_cells;
  unsigned useful_workers = 1;
  std::uint32_t task_size = 0;
  /// Set for Split::output, where a task is one of the bins between these edges.
  const BinEdges* task_edges = nullptr;

  /// A plane for each of the weights, with a row of cells for each group.
  MutableView totals;
  std::vector<std::uint64_t> counts;
  std::vector<double> sums;
  /// The samples below, above and NaN, in all the groups.
  std::array<std::uint64_t, outer_slots> outer{};
  bool adds_into = false;

 private:
  unsigned cpu_workers_ = 0;  ///< Those of this run that have had a claim.
  /// Those that have been merged. What they still hold is added up once they all have.
  std::vector<std::shared_ptr<FillWorker>> ended_;
};

}  // namespace yoke::detail

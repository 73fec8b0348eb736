// One CPU worker's part in a HistogramFill.
#pragma once

#include <array>
#include <vector>

#include "histogram/fill.hpp"
#include "histogram/slot_counts.hpp"

namespace yoke::detail {

/// It adds to private storage, and *flushes* that into the common table. It takes the first of:
/// - SlotCounts, where every sample counts 1 and a group's samples come in long runs or as
/// channels;
/// - a *window* of sums, which is the whole table if that is small, or the row of the group in
/// hand;
/// - the common table itself, by atomics.
class FillWorker {
 public:
  FillWorker(HistogramFill& fill, Side side);

  /// From now on it leaves out the samples in other places. Only for a fill with no selection.
  void restrict_to(Range places);
  /// Fewer than 2^31 samples.
  void add(SampleSpan rest);
  /// Adds all that it still holds to the common table. No worker may be running.
  void finish();

 private:
  void count_channels(SampleSpan rest);
  void scatter(SampleSpan batch);
  void flush();
  template <class Amount>
  void move_to_table(std::span<Amount> amounts, std::size_t first,
                     std::span<const std::uint32_t> places = {});
  void add_to_table(std::size_t index, double amount);

  HistogramFill& fill_;
  GroupMap groups_;
  Range wanted_slots_;
  bool by_runs_ = false;  ///< It holds only the samples of `group_`.
  std::uint32_t group_ = 0;
  std::uint64_t since_flush_ = 0;

  std::vector<SlotCounts> counters_;  ///< One, or one for each channel.
  std::vector<std::uint64_t> planes_;
  std::size_t window_size_ = 0;
  std::vector<double> window_;  ///< In several copies, if they fit the cache.

  /// An emulated GPU has a table of its own, so that its counts can be dropped if it fails.
  std::vector<double> own_table_;
  std::span<double> table_;
  bool table_is_shared_;

  alignas(64) std::array<std::uint32_t, 256> places_{};
  alignas(64) std::array<double, 256> amounts_{};
};

}  // namespace yoke::detail

// One CPU worker's part in a Tally.
#pragma once

#include <array>
#include <vector>

#include "histogram/slot_counts.hpp"
#include "histogram/tally.hpp"

namespace yoke::detail {

/// It adds to a private *window*: the whole table if that is small, or else the row of the group in
/// hand. Where the groups change too fast for that, it adds to the common table by atomics.
/// Plain counts of long runs or of a pixel's channels go through SlotCounts, which is quicker.
class TallyWorker {
 public:
  TallyWorker(Tally& tally, Side side);

  void add(Stretch rest);
  /// Adds all that it still holds to the common table. No worker may be running.
  void finish();

 private:
  void turn_to(std::uint32_t group);
  void count_channels(Stretch rest);
  void scatter(const Stretch& batch);
  void find_places(const Stretch& batch);
  void find_amounts(const Stretch& batch);
  void flush();
  void spill(std::size_t index, double amount);

  Tally& tally_;
  GroupMap groups_;
  bool by_runs_ = false;  ///< It holds only the counts of `group_`.
  std::uint32_t group_ = 0;

  std::vector<SlotCounts> counters_;  ///< One, or one for each channel.
  std::vector<std::uint64_t> scratch_;

  std::size_t window_size_ = 0;
  std::size_t copies_ = 1;
  std::vector<double> window_;
  /// An emulated GPU spills here, so that its counts can be dropped if it fails.
  std::vector<double> apart_;

  alignas(64) std::array<std::uint32_t, 256> places_{};
  alignas(64) std::array<double, 256> amounts_{};
};

}  // namespace yoke::detail

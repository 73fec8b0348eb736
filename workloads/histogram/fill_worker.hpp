// One CPU worker's part in a HistogramFill.
#pragma once

#include <array>
#include <variant>
#include <vector>

#include "histogram/fill.hpp"
#include "histogram/slot_counts.hpp"
#include "histogram/tally.hpp"

namespace yoke::detail {

/// Where every sample counts 1 along one axis, and a group's samples come in long runs or as
/// channels, it counts them in SlotCounts and *flushes* those. Otherwise it *scatters* batches.
class FillWorker {
 public:
  FillWorker(HistogramFill& fill, Side side);

  /// The samples are those of this claim, which begin at `first`.
  void read_from(const Claim& claim, std::uint64_t first);
  /// The samples are all at `samples`, and it leaves out those in other places.
  void restrict_to(Range places, const std::byte* samples);
  /// Fewer than 2^31 samples.
  void add(Range samples);
  /// Does the part of finish() that needs only its own tables, which are in this core's cache.
  void gather();
  /// Adds all that it still holds to the totals, but for the addends. No worker may be running.
  void finish();
  [[nodiscard]] std::span<const Addend> addends() const;

  [[nodiscard]] HistogramFill& fill() const { return fill_; }
  [[nodiscard]] Side side() const { return side_; }

 private:
  using AnyTally = std::variant<Tally<std::uint64_t>, Tally<double>>;

  [[nodiscard]] const std::byte* elements(std::size_t feed, std::uint64_t first) const;
  [[nodiscard]] const std::byte* take(std::size_t feed, Range batch) const;
  [[nodiscard]] Range whole_groups_in(Range samples) const;
  [[nodiscard]] AnyTally make_tally(Side side) const;
  void add_part(Range samples, Sharing sharing);
  void count_channels(Range samples);
  std::span<const std::uint32_t> find_places(Range batch);
  void move_to_rows(std::uint64_t first, std::size_t size);
  void scatter(Range batch, Sharing sharing);
  void flush(Sharing sharing);
  void flush(SlotCounts& counter, std::size_t row, Sharing sharing);

  HistogramFill& fill_;
  Side side_;
  GroupMap groups_;
  Range wanted_slots_;
  std::vector<SlotCounts> counters_;  ///< None, one, or one for each channel.
  bool by_runs_;                      ///< It holds only the samples of `group_`.
  std::uint32_t group_ = 0;
  std::uint64_t since_flush_ = 0;
  AnyTally tally_;
  OuterCounts scattered_outer_{};
  std::array<std::uint64_t, outer_slots> outer_{};

  std::uint64_t first_ = 0;
  std::array<const std::byte*, most_feeds> firsts_{};
  std::vector<std::vector<std::uint64_t>> packed_;
  std::vector<std::uint64_t> planes_;

  static constexpr std::size_t batch_size = 256;
  alignas(64) std::array<std::uint32_t, batch_size> places_{};
  alignas(64) std::array<std::uint32_t, batch_size> next_places_{};
  alignas(64) std::array<double, batch_size> amounts_{};
};

}  // namespace yoke::detail

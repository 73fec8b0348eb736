// The CPU's quick inner loops, for samples that each count 1.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "histogram/bin_axis.hpp"
#include "histogram/byte_counter.hpp"
#include "histogram/slot_batch.hpp"

namespace yoke::detail {

class SlotCounts {
 public:
  explicit SlotCounts(const BinAxis& axis, ByteMethod method = best_byte_method());

  /// Counts the samples that fall in the slots `wanted`, which stay the same until totals() is
  /// called.
  void count(std::span<const std::byte> samples, Range wanted);
  /// Brings all that it has counted into one table.
  void gather(Range wanted);
  /// The counts of those slots, modulo 2^32. Zero them to start again.
  std::span<std::uint32_t> totals(Range wanted);

 private:
  void count_in_tables(std::span<const std::byte> samples, Range wanted);
  void count_as_bytes(std::span<const std::byte> samples);

  const BinAxis& axis_;
  ByteMethod method_;
  /// Set if the samples are bytes. Otherwise they may still be counted as bytes, by their slots.
  const CellMap<std::uint8_t>* byte_map_;
  bool as_bytes_;
  std::unique_ptr<ByteCounter> byte_counter_;
  /// Of the samples that it has had, those in the three outer slots.
  OuterCounts outer_{};

  bool is_scattered_ = false;  ///< It has counted since it last gathered.
  std::uint32_t copies_;
  /// Narrow counters, in several copies while they fit the first-level cache.
  std::vector<std::uint32_t> counts_;
};

}  // namespace yoke::detail

// The CPU's counting: one worker's private tables, and the loop that fills a common one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "histogram/byte_counter.hpp"
#include "histogram/slot_batch.hpp"
#include "histogram/slots.hpp"

namespace yoke::detail {

class SlotCounts {
 public:
  explicit SlotCounts(const Slots& slots, ByteMethod method = best_byte_method());

  /// Counts the samples that fall in the slots `wanted`. One call takes less than 4 GiB.
  void count(std::span<const std::byte> samples, Range wanted);
  /// Adds the counts to `table`, and starts again from zero.
  void move_into(std::span<std::uint64_t> table);

 private:
  void count_in_tables(std::span<const std::byte> samples, Range wanted);
  void count_as_bytes(std::span<const std::byte> samples);
  /// Writes the byte for each slot, notes the outer ones, and returns how many there are in all.
  std::size_t narrow(std::span<const std::uint32_t> slots, std::uint8_t* bytes);
  void empty_byte_counter(Range wanted);

  const Slots& slots_;
  ByteMethod method_;
  /// Set if the samples are bytes. Otherwise they may still be counted as bytes, by their slots.
  const CellMap<std::uint8_t>* byte_map_;
  bool as_bytes_;
  std::unique_ptr<ByteCounter> byte_counter_;
  /// Of the samples that it has had, those in the three outer slots.
  OuterCounts outer_{};

  std::uint32_t copies_;
  /// Narrow counters, in several copies while they fit the first-level cache.
  std::vector<std::uint32_t> recent_;
  std::uint64_t recent_bytes_ = 0;
  /// Takes them over before they can overflow. Empty until then.
  std::vector<std::uint64_t> earlier_;
};

/// Counts the samples that fall in the slots `wanted` straight into a table that others use too.
void count_into_shared(const Slots& slots, std::span<const std::byte> samples, Range wanted,
                       std::span<std::uint64_t> table);

}  // namespace yoke::detail

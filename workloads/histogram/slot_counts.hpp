// The CPU's counting: one worker's private tables, and the loops that fill a common one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "histogram/slots.hpp"
#include "simd.hpp"

namespace yoke::detail {

class SlotCounts {
 public:
  explicit SlotCounts(const Slots& slots, Isa isa = best_isa());

  /// Counts the samples that fall in the slots `wanted`.
  void count(std::span<const std::byte> samples, Range wanted);
  /// Adds the counts to `table`, and starts again from zero.
  void move_into(std::span<std::uint64_t> table);

 private:
  void count_piece(std::span<const std::byte> samples, Range wanted);

  const Slots& slots_;
  Isa isa_;
  std::uint32_t copies_;
  std::uint32_t stride_;
  /// Narrow counters, in several copies while they fit the first-level cache.
  std::vector<std::uint32_t> recent_;
  std::uint64_t samples_in_recent_ = 0;
  /// Takes them over before they can overflow. Empty until then.
  std::vector<std::uint64_t> earlier_;
};

/// Counts the samples that fall in the slots `wanted` straight into a table that others use too.
void count_into_shared(const Slots& slots, std::span<const std::byte> samples, Range wanted,
                       std::span<std::uint64_t> table);

}  // namespace yoke::detail

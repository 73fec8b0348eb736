// Consecutive loops of a chain, and how far each must lag for a slab of rows to go through them
// all.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/range_set.hpp"
#include "schedule/tiling.hpp"
#include "yoke/detail/loop.hpp"

namespace yoke::detail {

/// A loop's *lag* is the number of rows that it stays behind the start of the stretch. Then it
/// never reads a row that an earlier loop has yet to write, nor writes one that an earlier loop has
/// yet to read. Lags never fall from one loop to the next.
class Stretch {
 public:
  /// One Array that some of the loops name.
  struct Field {
    Access::Detail access;  ///< Its mode is `update` if any loop writes it.
    Range rows{};           ///< Those that the loops touch.
    /// The least lag of a later loop that reads it, less the halo; and of one that writes it.
    std::uint64_t after_writes = 0;
    std::uint64_t after_reads = 0;
  };
  struct Step {
    Loop* loop;
    std::uint64_t lag;
    std::array<std::uint8_t, max_uses> fields;  ///< For each of the loop's uses.
  };

  /// Takes the longest start of `loops` that can go together within the limits. It may be empty.
  explicit Stretch(std::span<const std::shared_ptr<Loop>> loops,
                   std::uint64_t most_reach = Tiling::no_limit,
                   std::uint64_t most_traffic = Tiling::no_limit);

  [[nodiscard]] std::span<const Step> steps() const { return steps_; }
  [[nodiscard]] std::span<const Field> fields() const { return fields_; }
  /// The most that a lag and a halo come to.
  [[nodiscard]] std::uint64_t reach() const { return reach_; }
  /// Whether a loop's halo wraps round. All the fields that are cut into rows then have as many.
  [[nodiscard]] bool periodic() const { return periodic_; }
  /// The widest LoopOptions::second_halo, if each loop gives one.
  [[nodiscard]] std::optional<std::uint64_t> second_halo() const;

  // Of the fields that are cut into rows.
  [[nodiscard]] Range rows() const;
  [[nodiscard]] std::uint64_t row_bytes() const;

  /// The *footprint* is the bytes of all the fields' rows, and `whole_bytes` are those of the
  /// fields that are read whole. The *traffic* counts each byte for every loop that names it.
  [[nodiscard]] LoopsToTile sizes() const;

 private:
  bool add(Loop& loop, std::uint64_t most_reach);
  [[nodiscard]] bool has_fields_for(const Loop& loop) const;
  /// The place of the field for that access, which is past the end if it would be a new one.
  [[nodiscard]] std::size_t find(const Access::Detail& access) const;

  std::vector<Step> steps_;
  std::vector<Field> fields_;
  std::uint64_t reach_ = 0;
  std::uint64_t traffic_ = 0;
  bool periodic_ = false;
};

}  // namespace yoke::detail

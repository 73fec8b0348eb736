// The geometry of padding in place, in bytes, for the CPU body and the kernel alike.
//
// A *row* runs along the last axis that is padded, and the *outer* axes say which rows hold data.
// A task is a tile of the padded array. Padding moves data up, so it takes the last tile
// first; unpadding moves it down, and takes the first tile first. Either way a task writes only
// over the source of itself and of earlier tasks.
#pragma once

#include <cstdint>

#include "yoke/range.hpp"

namespace yoke::detail {

struct OuterAxis {
  std::uint64_t length;
  std::uint64_t before;
  /// The rows in one step along it.
  std::uint64_t packed_step;
  std::uint64_t padded_step;
};

/// A row of the target.
struct RowSource {
  Range columns;       ///< Those that hold data. The rest are padding.
  std::uint64_t from;  ///< The offset of that data in the source.
};

struct RowLayout {
  const OuterAxis* outer;  ///< With none, every row holds data.
  unsigned outer_count;
  std::uint64_t packed_bytes;
  std::uint64_t padded_bytes;
  std::uint64_t packed_row;
  std::uint64_t padded_row;
  std::uint64_t lead;  ///< The padding at the start of a row.
  std::uint64_t tile;
  std::uint64_t tasks;
  /// The fill, repeated to 8 bytes. Elements divide 8, so byte i of the array is its byte i % 8.
  std::uint64_t fill;
  bool growing;

  [[nodiscard]] YOKE_HD std::uint64_t source_row() const {
    return growing ? packed_row : padded_row;
  }
  [[nodiscard]] YOKE_HD std::uint64_t target_row() const {
    return growing ? padded_row : packed_row;
  }

  [[nodiscard]] YOKE_HD RowSource source_of(std::uint64_t row) const {
    if (!growing) return {{0, packed_row}, padded_start(row)};
    const PackedRow packed = packed_row_at(row);
    return {{lead, lead + (packed.exists ? packed_row : 0)}, packed.index * packed_row};
  }

  /// The bytes that `claim` reads, and those that it writes.
  [[nodiscard]] YOKE_HD Range source(Range claim) const {
    return growing ? packed(claim) : padded(claim);
  }
  [[nodiscard]] YOKE_HD Range target(Range claim) const {
    return growing ? padded(claim) : packed(claim);
  }

  /// The earlier tasks whose source lies under the target of `claim`.
  [[nodiscard]] YOKE_HD Range predecessors(Range claim) const {
    Range under = target(claim);
    if (growing) {
      // Only the packed array is anyone's source. Find where those bytes will be when padded.
      if (under.end > packed_bytes) under.end = packed_bytes;
      if (under.begin >= under.end) return {};
      under = {padded_offset(under.begin), padded_offset(under.end - 1) + 1};
    }
    if (under.empty()) return {};
    const Range owners = in_task_order({under.begin / tile, task_count(under.end, tile)});
    if (owners.begin >= claim.begin) return {};
    return {owners.begin, owners.end < claim.begin ? owners.end : claim.begin};
  }

  [[nodiscard]] YOKE_HD unsigned char fill_at(std::uint64_t offset) const {
    return static_cast<unsigned char>(fill >> (offset % 8 * 8));
  }

 private:
  /// If a padded row is all padding, `index` is that of the next row of data.
  struct PackedRow {
    std::uint64_t index;
    bool exists;
  };

  /// Turns tiles into tasks, and tasks into tiles.
  [[nodiscard]] YOKE_HD Range in_task_order(Range range) const {
    return growing ? Range{tasks - range.end, tasks - range.begin} : range;
  }
  [[nodiscard]] YOKE_HD Range padded(Range claim) const {
    return items_of(in_task_order(claim), tile, padded_bytes);
  }
  [[nodiscard]] YOKE_HD Range packed(Range claim) const {
    const Range bytes = padded(claim);
    return {packed_offset(bytes.begin), packed_offset(bytes.end)};
  }

  /// How many bytes of data, as against padding, come before a padded offset.
  [[nodiscard]] YOKE_HD std::uint64_t packed_offset(std::uint64_t offset) const {
    const std::uint64_t row = offset / padded_row;
    const PackedRow packed = packed_row_at(row);
    const std::uint64_t column = offset % padded_row;
    const std::uint64_t data = packed.exists && column > lead ? column - lead : 0;
    return packed.index * packed_row + (data < packed_row ? data : packed_row);
  }
  [[nodiscard]] YOKE_HD std::uint64_t padded_offset(std::uint64_t offset) const {
    return padded_start(offset / packed_row) + offset % packed_row;
  }
  [[nodiscard]] YOKE_HD std::uint64_t padded_start(std::uint64_t row) const {
    return (outer_count == 0 ? row : padded_row_at(outer, outer_count, row)) * padded_row + lead;
  }

  // The two walks over the axes are kept out of the kernel's unrolled loops.

  [[nodiscard]] YOKE_HD PackedRow packed_row_at(std::uint64_t row) const {
    return outer_count == 0 ? PackedRow{row, true} : packed_row_at(outer, outer_count, row);
  }
  [[gnu::noinline]] YOKE_HD static PackedRow packed_row_at(const OuterAxis* axis, unsigned count,
                                                           std::uint64_t row) {
    std::uint64_t index = 0;
    for (; count != 0; --count, ++axis) {
      const std::uint64_t at = row / axis->padded_step;
      row %= axis->padded_step;
      if (at < axis->before) return {index, false};
      if (at - axis->before >= axis->length)
        return {index + axis->length * axis->packed_step, false};
      index += (at - axis->before) * axis->packed_step;
    }
    return {index, true};
  }
  [[gnu::noinline]] YOKE_HD static std::uint64_t padded_row_at(const OuterAxis* axis,
                                                               unsigned count, std::uint64_t row) {
    std::uint64_t index = 0;
    // With no data at all there is no row to find.
    for (; count != 0 && axis->packed_step != 0; --count, ++axis) {
      index += (axis->before + row / axis->packed_step) * axis->padded_step;
      row %= axis->packed_step;
    }
    return index;
  }
};

}  // namespace yoke::detail

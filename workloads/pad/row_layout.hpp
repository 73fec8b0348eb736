// The geometry of padding, in bytes, for the CPU body and the kernel alike.
//
// A task is a tile of the padded matrix. Padding moves data up, so it takes the last tile first;
// unpadding moves it down, and takes the first tile first. Either way a task writes only over the
// source of itself and of earlier tasks.
#pragma once

#include <cstdint>

#include "yoke/range.hpp"

namespace yoke::detail {

struct RowLayout {
  unsigned char* data;
  std::uint64_t rows;
  std::uint64_t packed_row;
  std::uint64_t padded_row;
  std::uint64_t tile;
  std::uint64_t tasks;
  /// The fill, repeated to 8 bytes. Elements divide 8, so byte i of the matrix is its byte i % 8.
  std::uint64_t fill;
  bool growing;

  [[nodiscard]] YOKE_HD std::uint64_t source_row() const {
    return growing ? packed_row : padded_row;
  }
  [[nodiscard]] YOKE_HD std::uint64_t target_row() const {
    return growing ? padded_row : packed_row;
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
      // Only the packed matrix is anyone's source. Find where those bytes will be when padded.
      if (under.end > rows * packed_row) under.end = rows * packed_row;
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
  /// Turns tiles into tasks, and tasks into tiles.
  [[nodiscard]] YOKE_HD Range in_task_order(Range range) const {
    return growing ? Range{tasks - range.end, tasks - range.begin} : range;
  }
  [[nodiscard]] YOKE_HD Range padded(Range claim) const {
    return items_of(in_task_order(claim), tile, rows * padded_row);
  }
  [[nodiscard]] YOKE_HD Range packed(Range claim) const {
    const Range bytes = padded(claim);
    return {packed_offset(bytes.begin), packed_offset(bytes.end)};
  }

  /// How many bytes of data, as against padding, come before a padded offset.
  [[nodiscard]] YOKE_HD std::uint64_t packed_offset(std::uint64_t offset) const {
    const std::uint64_t column = offset % padded_row;
    return offset / padded_row * packed_row + (column < packed_row ? column : packed_row);
  }
  [[nodiscard]] YOKE_HD std::uint64_t padded_offset(std::uint64_t offset) const {
    return offset / packed_row * padded_row + offset % packed_row;
  }
};

}  // namespace yoke::detail

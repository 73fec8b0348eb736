// What compaction's two bodies share.
//
// A task is a tile of the input. It saves what it keeps, publishes that count, and looks back over
// the earlier tiles, adding their counts until it meets one that knows its running total. It then
// publishes its own total, and writes. A total is published only after every earlier tile has
// published something, so by then nothing under the destination is still to be read.
#pragma once

#include <cstdint>
#include <optional>

#include "compact/drop_rule.hpp"
#include "yoke/range.hpp"
#include "yoke/strided.hpp"

namespace yoke::detail {

/// A GPU block holds a tile in shared memory. A larger one spreads the look-back's latency further,
/// but lets fewer blocks share a multiprocessor.
inline constexpr unsigned max_compact_tile_bytes = 32 * 1024;

/// What a tile publishes: the elements that it keeps, or with `is_total`, those of all up to it.
struct Kept {
  std::uint64_t elements;
  bool is_total;

  [[nodiscard]] YOKE_HD std::uint64_t value() const { return elements << 1 | (is_total ? 1 : 0); }
  YOKE_HD static Kept from(std::uint64_t value) { return {value >> 1, (value & 1) != 0}; }
};

struct CompactionCore {
  MutableView buffer;
  DropRule rule;
  std::uint64_t tile_size = 0;
  std::optional<Strided> source{};  ///< Unless it is the buffer.
  /// Written by whichever side runs the last tile.
  std::uint64_t kept = 0;
};

}  // namespace yoke::detail

#include "pad/row_layout.hpp"
#include "shared_tile.cuh"
#include "yoke/kernel.cuh"
#include "yoke/pad.hpp"

namespace yoke {
namespace {

constexpr unsigned vector_bytes = sizeof(uint4);
constexpr unsigned line_bytes = detail::TileParts<unsigned char>::line_bytes;

/// Saves a tile's source in shared memory, and writes its target from there. Both go by aligned
/// 16-byte vectors, whatever the element size and the shift; only the ends go by bytes.
struct PadTile {
  detail::RowLayout layout;

  __device__ void operator()(Block& block) const {
    const Range task{block.task(), block.task() + 1};
    const Range source = layout.source(task);
    const unsigned char* saved =
        detail::load_shared_tile(layout.data + source.begin, static_cast<unsigned>(source.size()));
    block.publish();
    if (!block.wait(layout.predecessors(task))) return;
    store(layout.target(task),
          static_cast<std::int64_t>(source.begin) - (saved - Block::shared<unsigned char>()));
  }

 private:
  /// The offset of the start of the line that holds `offset`. It is negative in a first line that
  /// starts before the matrix.
  __device__ std::int64_t line_start(std::uint64_t offset) const {
    const auto address = reinterpret_cast<std::uintptr_t>(layout.data + offset);
    return static_cast<std::int64_t>(offset - address % line_bytes);
  }

  __device__ static Range clip(Range bytes, std::int64_t vector) {
    const std::int64_t begin = max(vector, static_cast<std::int64_t>(bytes.begin));
    const std::int64_t end = min(vector + vector_bytes, static_cast<std::int64_t>(bytes.end));
    return {static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(max(begin, end))};
  }

  /// `origin` is the offset of the source byte that shared memory starts with.
  __device__ void store(Range target, std::int64_t origin) const {
    if (target.empty()) return;
    const std::uint64_t width = layout.target_row();
    const std::int64_t end = static_cast<std::int64_t>(target.end);
    for (std::int64_t vector = line_start(target.begin) + std::int64_t{threadIdx.x} * vector_bytes;
         vector < end; vector += std::int64_t{blockDim.x} * vector_bytes) {
      const Range part = clip(target, vector);
      if (part.empty()) continue;
      const std::uint64_t row = part.begin / width;
      Cursor cursor{part.begin - row * width, row * layout.source_row() - origin};
      if (part.size() == vector_bytes) {
        *reinterpret_cast<uint4*>(layout.data + vector) = vector_at(cursor, part.begin);
      } else {
        for (std::uint64_t at = part.begin; at < part.end; ++at)
          layout.data[at] = next_byte(cursor, at);
      }
    }
  }

  /// A place in the target: its column, and where its row's source starts in shared memory.
  struct Cursor {
    std::uint64_t column;
    std::uint64_t source_row;
  };

  __device__ uint4 vector_at(Cursor cursor, std::uint64_t offset) const {
    unsigned words[4];
    if (cursor.column + vector_bytes <= layout.packed_row) {
      const auto from = static_cast<unsigned>(cursor.source_row + cursor.column);
      const unsigned* saved = Block::shared<unsigned>() + from / 4;
#pragma unroll
      for (int k = 0; k < 4; ++k) words[k] = __funnelshift_r(saved[k], saved[k + 1], from % 4 * 8);
    } else {
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        words[k] = 0;
#pragma unroll
        for (int byte = 0; byte < 4; ++byte) {
          words[k] |= unsigned{next_byte(cursor, offset + (4 * k + byte))} << (8 * byte);
        }
      }
    }
    return {words[0], words[1], words[2], words[3]};
  }

  __device__ unsigned char next_byte(Cursor& cursor, std::uint64_t offset) const {
    const unsigned char byte =
        cursor.column < layout.packed_row
            ? Block::shared<unsigned char>()[cursor.source_row + cursor.column]
            : layout.fill_at(offset);
    if (++cursor.column == layout.target_row())
      cursor = {0, cursor.source_row + layout.source_row()};
    return byte;
  }
};

}  // namespace

Kernel Padding::gpu(GpuContext& /*gpu*/) const {
  return kernel(PadTile{*layout_},
                {.block_threads = 512, .shared_bytes = layout_->tile + detail::tile_slack_bytes});
}

}  // namespace yoke

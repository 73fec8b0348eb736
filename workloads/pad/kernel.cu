#include "pad/row_layout.hpp"
#include "yoke/kernel.cuh"
#include "yoke/pad.hpp"

namespace yoke {
namespace {

constexpr unsigned vector_bytes = sizeof(uint4);
// A warp's access crosses the link in whole lines of this size only if it starts on one.
constexpr unsigned line_bytes = 128;

/// Saves a tile's source in shared memory, and writes its target from there. Both go by aligned
/// 16-byte vectors, whatever the element size and the shift; only the ends go by bytes.
struct PadTile {
  detail::RowLayout layout;

  __device__ void operator()(Block& block) const {
    const Range task{block.task(), block.task() + 1};
    const Range source = layout.source(task);
    load(source);
    block.publish();
    if (block.wait(layout.predecessors(task))) store(layout.target(task), line_start(source.begin));
  }

 private:
  /// The offset of the start of the line that holds `offset`. It is negative in a first line that
  /// starts before the matrix.
  __device__ std::int64_t line_start(std::uint64_t offset) const {
    const auto address = reinterpret_cast<std::uintptr_t>(layout.data + offset);
    return static_cast<std::int64_t>(offset - address % line_bytes);
  }

  __device__ static bool covers(Range bytes, std::int64_t vector) {
    return vector >= static_cast<std::int64_t>(bytes.begin) && vector + vector_bytes <= bytes.end;
  }

  __device__ static Range clip(Range bytes, std::int64_t vector) {
    const std::int64_t begin = max(vector, static_cast<std::int64_t>(bytes.begin));
    const std::int64_t end = min(vector + vector_bytes, static_cast<std::int64_t>(bytes.end));
    return {static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(max(begin, end))};
  }

  __device__ void load(Range source) const {
    // A round trip over the link is long, so each thread has several loads in flight.
    constexpr int depth = 4;
    const std::int64_t origin = line_start(source.begin);
    const auto vectors = static_cast<unsigned>(task_count(source.end - origin, vector_bytes));
    for (unsigned first = threadIdx.x; first < vectors; first += depth * blockDim.x) {
      uint4 loaded[depth]{};
#pragma unroll
      for (int k = 0; k < depth; ++k) {
        const std::int64_t at = origin + std::int64_t{first + k * blockDim.x} * vector_bytes;
        if (covers(source, at)) loaded[k] = *reinterpret_cast<const uint4*>(layout.data + at);
      }
#pragma unroll
      for (int k = 0; k < depth; ++k) {
        const unsigned index = first + k * blockDim.x;
        if (covers(source, origin + std::int64_t{index} * vector_bytes)) {
          Block::shared<uint4>()[index] = loaded[k];
        }
      }
    }
    // The first warp takes the bytes before the first whole vector, and those after the last.
    if (threadIdx.x >= 2 * vector_bytes || source.empty()) return;
    const std::int64_t head =
        origin + static_cast<std::int64_t>((source.begin - origin) / vector_bytes * vector_bytes);
    const std::int64_t tail = origin + std::int64_t{vectors - 1} * vector_bytes;
    const std::int64_t vector = threadIdx.x < vector_bytes ? head : tail;
    if (covers(source, vector) || (threadIdx.x >= vector_bytes && head == tail)) return;
    const Range part = clip(source, vector);
    const std::uint64_t at = part.begin + threadIdx.x % vector_bytes;
    if (at < part.end) Block::shared<unsigned char>()[at - origin] = layout.data[at];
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
  // The tile sits at its offset within a line, and a shifted read looks one word past its end.
  return kernel(PadTile{*layout_},
                {.block_threads = 512, .shared_bytes = layout_->tile + line_bytes + vector_bytes});
}

}  // namespace yoke

#include "pad/border.hpp"
#include "pad/geometry.hpp"
#include "pad/padded_copy.hpp"
#include "shared_tile.cuh"
#include "yoke/kernel.cuh"

namespace yoke {
namespace {

constexpr unsigned vector_bytes = sizeof(uint4);
constexpr unsigned line_bytes = detail::TileParts<unsigned char>::line_bytes;

/// Saves a tile's source in shared memory, and writes its target from there. Both go by aligned
/// 16-byte vectors, whatever the element size and the shift; only the ends go by bytes.
struct PadTile {
  detail::RowLayout layout;
  unsigned char* buffer;

  __device__ void operator()(Block& block) const {
    const Range task{block.task(), block.task() + 1};
    const Range source = layout.source(task);
    const unsigned char* saved =
        detail::load_shared_tile(buffer + source.begin, static_cast<unsigned>(source.size()));
    block.publish();
    if (!block.wait(layout.predecessors(task))) return;
    store(buffer, layout.target(task), source.begin - (saved - Block::shared<unsigned char>()));
  }

 private:
  /// A place in the target.
  struct Cursor {
    std::uint64_t row;
    std::uint64_t column;
    detail::RowSource source;
    std::uint64_t origin;  ///< The offset of the source byte that shared memory starts with.

    [[nodiscard]] __device__ bool has_data(unsigned bytes) const {
      return column >= source.columns.begin && column + bytes <= source.columns.end;
    }
    /// Where that data is in shared memory.
    [[nodiscard]] __device__ unsigned saved() const {
      return static_cast<unsigned>(source.from + (column - source.columns.begin) - origin);
    }
  };

  __device__ static Range clip(Range bytes, std::int64_t vector) {
    const std::int64_t begin = max(vector, static_cast<std::int64_t>(bytes.begin));
    const std::int64_t end = min(vector + vector_bytes, static_cast<std::int64_t>(bytes.end));
    return {static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(max(begin, end))};
  }

  __device__ void store(unsigned char* to, Range target, std::uint64_t origin) const {
    if (target.empty()) return;
    const std::uint64_t width = layout.target_row();
    // Negative in a first line that starts before the array.
    const auto line_start = static_cast<std::int64_t>(
        target.begin - reinterpret_cast<std::uintptr_t>(to + target.begin) % line_bytes);
    const std::int64_t end = static_cast<std::int64_t>(target.end);
    for (std::int64_t vector = line_start + std::int64_t{threadIdx.x} * vector_bytes; vector < end;
         vector += std::int64_t{blockDim.x} * vector_bytes) {
      const Range part = clip(target, vector);
      if (part.empty()) continue;
      const std::uint64_t row = part.begin / width;
      Cursor cursor{row, part.begin - row * width, layout.source_of(row), origin};
      if (part.size() == vector_bytes) {
        *reinterpret_cast<uint4*>(to + vector) = vector_at(cursor, part.begin);
      } else {
        for (std::uint64_t at = part.begin; at < part.end; ++at) to[at] = next_byte(cursor, at);
      }
    }
  }

  __device__ uint4 vector_at(Cursor cursor, std::uint64_t offset) const {
    unsigned words[4];
    if (cursor.has_data(vector_bytes)) {
      const unsigned from = cursor.saved();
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
    const unsigned char byte = cursor.has_data(1) ? Block::shared<unsigned char>()[cursor.saved()]
                                                  : layout.fill_at(offset);
    if (++cursor.column == layout.target_row()) {
      cursor.column = 0;
      cursor.source = layout.source_of(++cursor.row);
    }
    return byte;
  }
};

template <class Word>
struct BorderStretch {
  detail::BorderLayout layout;
  Word* data;

  __device__ void operator()(Block& block) const {
    const Range elements =
        items_of({block.task(), block.task() + 1}, layout.task_size, layout.size);
    for (std::uint64_t at = elements.begin + threadIdx.x; at < elements.end; at += blockDim.x) {
      const detail::BorderRun run = layout.run_at(at / layout.cell);
      const std::uint64_t within = at % layout.cell;
      data[run.to * layout.cell + within] = data[run.from * layout.cell + within];
    }
  }
};

}  // namespace

Kernel Padding::gpu(GpuContext& gpu) const {
  if (copy_) return copy_->gpu();
  PadTile body{core_->layout, static_cast<unsigned char*>(core_->buffer.data)};
  if (!core_->outer.empty()) body.layout.outer = gpu.upload(core_->outer).data();
  return kernel(
      body, {.block_threads = 512, .shared_bytes = body.layout.tile + detail::tile_slack_bytes});
}

Kernel detail::Border::gpu(GpuContext& gpu) const {
  BorderLayout layout = layout_;
  layout.axes = gpu.upload(axes_).data();
  return dispatch_word(padded_.dtype, [&]<class Word>(Word) {
    return kernel(BorderStretch<Word>{layout, static_cast<Word*>(padded_.data)});
  });
}

}  // namespace yoke

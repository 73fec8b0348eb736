#include "io/formats/payload.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/half.hpp"

namespace yoke::io {
namespace {

/// Elements converted at a time: few enough to stay in cache, enough to hide a system call.
constexpr std::uint64_t block_size = std::uint64_t{1} << 17;

std::uint8_t swapped(std::uint8_t word) { return word; }
std::uint16_t swapped(std::uint16_t word) { return __builtin_bswap16(word); }
std::uint32_t swapped(std::uint32_t word) { return __builtin_bswap32(word); }
std::uint64_t swapped(std::uint64_t word) { return __builtin_bswap64(word); }

void swap_bytes(std::byte* elements, std::uint64_t count, DType dtype) {
  detail::dispatch_word(dtype, [=](auto word) {
    for (std::byte* at = elements; at != elements + count * sizeof word; at += sizeof word) {
      std::memcpy(&word, at, sizeof word);
      word = swapped(word);
      std::memcpy(at, &word, sizeof word);
    }
  });
}

/// Goes backwards, so that no float lands on a half that is yet to be read.
void widen_halves_in_place(std::byte* elements, std::uint64_t count) {
  const std::span<const float> floats = widened_halves();
  for (std::uint64_t i = count; i-- > 0;) {
    std::uint16_t half = 0;
    std::memcpy(&half, elements + i * sizeof half, sizeof half);
    const float value = floats[half];
    std::memcpy(elements + i * sizeof value, &value, sizeof value);
  }
}

void gather(std::byte* to, const std::byte* from, std::uint64_t count, std::uint64_t stride,
            DType dtype) {
  detail::dispatch_word(dtype, [=](auto word) {
    for (std::uint64_t i = 0; i < count; ++i) {
      std::memcpy(to + i * sizeof word, from + i * stride * sizeof word, sizeof word);
    }
  });
}

std::uint64_t c_index(std::uint64_t fortran_index, std::span<const std::uint64_t> shape) {
  std::uint64_t index = 0;
  for (const std::uint64_t length : shape) {
    index = index * length + fortran_index % length;
    fortran_index /= length;
  }
  return index;
}

/// Takes the last axis as columns and all the others as rows, and transposes a tile at a time.
void read_transposed(const PayloadReader& reader, std::byte* to) {
  // Taller tiles take fewer system calls, and wider ones write longer runs. Not a power of two,
  // which would put a whole tile row in one cache set.
  constexpr std::uint64_t tallest = 2000;
  const Layout& layout = reader.layout();
  const std::size_t size = size_of(layout.dtype);
  const auto row_axes = std::span(layout.shape).first(layout.shape.size() - 1);
  const std::uint64_t cols = layout.shape.back();
  const std::uint64_t rows = layout.size() / cols;
  const std::uint64_t tile_rows = std::min(rows, tallest);
  const std::uint64_t tile_cols = std::min(cols, block_size / tile_rows);
  std::vector<std::byte> tile(tile_rows * tile_cols * size);

  for (std::uint64_t left = 0; left < cols; left += tile_cols) {
    const std::uint64_t width = std::min(tile_cols, cols - left);
    for (std::uint64_t top = 0; top < rows; top += tile_rows) {
      const std::uint64_t height = std::min(tile_rows, rows - top);
      const std::uint64_t cols_per_read = height == rows ? width : 1;
      for (std::uint64_t col = 0; col < width; col += cols_per_read) {
        reader.read_range((left + col) * rows + top, cols_per_read * height,
                          &tile[col * height * size]);
      }
      for (std::uint64_t row = 0; row < height; ++row) {
        gather(to + (c_index(top + row, row_axes) * cols + left) * size, &tile[row * size], width,
               height, layout.dtype);
      }
    }
  }
}

}  // namespace

PayloadReader::PayloadReader(Source source, Layout layout, const PayloadEncoding& storage)
    : Reader(std::move(layout)), source_(std::move(source)), storage_(storage) {
  const std::uint64_t needed = this->layout().size() * size_of(stored_type());
  const std::uint64_t held = source_.size() - std::min(storage.offset, source_.size());
  if (needed > held) {
    refuse("it is truncated or too short: a {} array needs {} bytes of data, but it holds {}",
           this->layout().text(), needed, held);
  }
}

DType PayloadReader::stored_type() const {
  return storage_.stored == Stored::half ? DType::u16 : layout().dtype;
}

void PayloadReader::read_page(std::uint64_t /*page*/, std::byte* to) const {
  if (storage_.fortran_order && layout().shape.size() > 1 && layout().size() != 0) {
    read_transposed(*this, to);
  } else {
    read_range(0, layout().size(), to);
  }
}

void PayloadReader::read_range(std::uint64_t first, std::uint64_t count, std::byte* to) const {
  const std::uint64_t size = size_of(stored_type());
  for (std::uint64_t done = 0; done < count; done += block_size) {
    const std::uint64_t length = std::min(block_size, count - done);
    std::byte* const block = to + done * size_of(layout().dtype);
    source_.read(storage_.offset + (first + done) * size, block, length * size);
    if (storage_.endian != std::endian::native) swap_bytes(block, length, stored_type());
    if (storage_.stored == Stored::half) widen_halves_in_place(block, length);
    if (storage_.stored == Stored::boolean) {
      for (std::byte& flag : std::span(block, length)) flag = std::min(flag, std::byte{1});
    }
  }
}

}  // namespace yoke::io

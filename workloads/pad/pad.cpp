#include "yoke/pad.hpp"

#include <array>
#include <bit>
#include <string>

#include "pad/row_layout.hpp"

namespace yoke {
namespace {

// A block keeps its tile in shared memory, and this much fits on every GPU. Smaller tiles would
// mean more flags to pass across the link.
constexpr std::uint64_t default_tile_bytes = 60 << 10;

std::string describe(const PadOptions& options) {
  return "a matrix of " + std::to_string(options.rows) + " by " + std::to_string(options.cols) +
         "+" + std::to_string(options.pad);
}

std::uint64_t padded_elements(const MutableView& buffer, const PadOptions& options) {
  std::uint64_t row = 0;
  std::uint64_t elements = 0;
  if (__builtin_add_overflow(options.cols, options.pad, &row) ||
      __builtin_mul_overflow(row, options.rows, &elements)) {
    throw InvalidArgument(describe(options) + " overflows 64 bits");
  }
  if (elements > buffer.size) {
    throw InvalidArgument(describe(options) + " needs " + std::to_string(elements) +
                          " elements, but the buffer has " + std::to_string(buffer.size));
  }
  return elements;
}

std::uint64_t repeated_fill(const Scalar& fill, DType dtype) {
  std::array<unsigned char, 8> bytes{};
  for (std::size_t at = 0; at < bytes.size(); at += size_of(dtype)) {
    if (fill.store(dtype, &bytes.at(at))) continue;
    throw InvalidArgument("the fill " + fill.text() + " cannot be held by " +
                          std::string(name(dtype)));
  }
  return std::bit_cast<std::uint64_t>(bytes);
}

detail::RowLayout lay_out(const MutableView& buffer, const PadOptions& options, bool growing) {
  const std::uint64_t size = size_of(buffer.dtype);
  const std::uint64_t elements = padded_elements(buffer, options);
  const std::uint64_t tile =
      std::min(options.task_size != 0 ? options.task_size : default_tile_bytes / size,
               std::max<std::uint64_t>(elements, 1));
  return {.data = static_cast<unsigned char*>(buffer.data),
          .rows = options.rows,
          .packed_row = options.cols * size,
          .padded_row = (options.cols + options.pad) * size,
          .tile = tile * size,
          .tasks = options.pad == 0 ? 0 : task_count(elements, tile),
          .fill = growing ? repeated_fill(options.fill, buffer.dtype) : 0,
          .growing = growing};
}

}  // namespace

Padding::Padding(MutableView buffer, const PadOptions& options, PadDirection direction)
    : layout_(std::make_shared<detail::RowLayout>(
          lay_out(buffer, options, direction == PadDirection::pad))),
      on_device_(buffer.on_device) {}

Plan Padding::plan() const {
  const std::uint64_t bytes = layout_->rows * layout_->padded_row;
  return {.name = layout_->growing ? "pad" : "unpad",
          // Short rows are much slower on the CPU than long ones.
          .variant = std::to_string(std::bit_width(layout_->packed_row)),
          .tasks = layout_->tasks,
          .task_bytes = layout_->tile,
          .bytes = layout_->tasks != 0 ? bytes : 0,
          .shared = {{layout_->data, bytes, on_device_}},
          .in_place = true};
}

Report pad(Runtime& runtime, MutableView buffer, const PadOptions& options, const RunOptions& run) {
  Padding padding(buffer, options, PadDirection::pad);
  return runtime.run(padding, run);
}

Report unpad(Runtime& runtime, MutableView buffer, const PadOptions& options,
             const RunOptions& run) {
  Padding padding(buffer, options, PadDirection::unpad);
  return runtime.run(padding, run);
}

}  // namespace yoke

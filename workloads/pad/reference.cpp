#include <cstring>

#include "yoke/pad.hpp"

namespace yoke::reference {
namespace {

void copy_rows(View from, std::uint64_t from_cols, MutableView to, std::uint64_t to_cols,
               const PadOptions& options) {
  if (from.dtype != to.dtype || from.on_device || to.on_device) {
    throw InvalidArgument("the reference needs two host arrays of one type");
  }
  if (options.rows == 0) return;
  if (from.size / options.rows < from_cols || to.size / options.rows < to_cols) {
    throw InvalidArgument("an array is too small for the matrix");
  }
  const std::size_t size = size_of(from.dtype);
  std::uint64_t fill = 0;
  if (to_cols > options.cols && !options.fill.store(to.dtype, &fill)) {
    throw InvalidArgument("the element type cannot hold the fill " + options.fill.text());
  }
  const auto [source, target] = dispatch(from.dtype, [&]<class T>(T /*zero*/) {
    return std::pair(std::as_bytes(from.as<T>()).data(), std::as_writable_bytes(to.as<T>()).data());
  });
  for (std::uint64_t row = 0; row < options.rows; ++row) {
    if (options.cols != 0) {
      std::memcpy(target + row * to_cols * size, source + row * from_cols * size,
                  options.cols * size);
    }
    for (std::uint64_t col = options.cols; col < to_cols; ++col) {
      std::memcpy(target + (row * to_cols + col) * size, &fill, size);
    }
  }
}

}  // namespace

void pad(View unpadded, MutableView padded, const PadOptions& options) {
  copy_rows(unpadded, options.cols, padded, options.cols + options.pad, options);
}

void unpad(View padded, MutableView unpadded, const PadOptions& options) {
  copy_rows(padded, options.cols + options.pad, unpadded, options.cols, options);
}

}  // namespace yoke::reference

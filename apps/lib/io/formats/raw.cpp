// Files with no header: raw elements, and the .iml images of the van Hateren collection.
#include "io/base/message.hpp"
#include "io/formats/payload.hpp"

namespace yoke::io {
namespace {

std::uint64_t elements_to_end(std::uint64_t bytes, DType dtype) {
  if (bytes % size_of(dtype) != 0) {
    refuse(
        "its {} bytes of data are not a whole number of {} elements; it is cut short, or "
        "--dtype or --offset is wrong",
        bytes, name(dtype));
  }
  return bytes / size_of(dtype);
}

std::uint64_t other_axis(std::uint64_t size, std::uint64_t length, std::string_view flag) {
  if (length == 0 ? size != 0 : size % length != 0) {
    refuse("its {} elements do not divide by {} {}", size, flag, length);
  }
  return length == 0 ? 0 : size / length;
}

Layout raw_layout(std::uint64_t bytes, DType dtype, const ReadOptions& options) {
  if (options.rows && options.cols) {
    Layout layout{dtype, {*options.rows, *options.cols}};
    if (options.size && *options.size != layout.size()) {
      refuse("--size {} is not --rows times --cols", *options.size);
    }
    return layout;
  }
  const std::uint64_t size = options.size ? *options.size : elements_to_end(bytes, dtype);
  if (options.rows) return {dtype, {*options.rows, other_axis(size, *options.rows, "--rows")}};
  if (options.cols) return {dtype, {other_axis(size, *options.cols, "--cols"), *options.cols}};
  return {dtype, {size}};
}

}  // namespace

std::unique_ptr<Reader> open_raw(const Source& source, const ReadOptions& options) {
  if (!options.dtype) refuse("a raw file does not say its element type; give --dtype");
  const PayloadEncoding storage{.offset = options.offset.value_or(0),
                                .endian = options.endian.value_or(std::endian::little)};
  if (storage.offset > source.size()) {
    refuse("--offset {} is past its end, at byte {}", storage.offset, source.size());
  }
  auto reader = std::make_unique<PayloadReader>(
      source, raw_layout(source.size() - storage.offset, *options.dtype, options), storage);
  if (reader->layout().bytes() != source.size()) reader->unread = "the bytes around its samples";
  return reader;
}

std::unique_ptr<Reader> open_iml(const Source& source, const ReadOptions& options) {
  ReadOptions raw = options;
  raw.dtype = DType::u16;
  raw.endian = options.endian.value_or(std::endian::big);
  if (!options.size && !options.rows && !options.cols) {
    const Layout usual{DType::u16, {1024, 1536}};
    if (source.size() != usual.bytes() + options.offset.value_or(0)) {
      refuse(
          "an .iml image is 1536 by 1024 pixels in {} bytes, but it has {} bytes; for another "
          "size give --rows and --cols",
          usual.bytes(), source.size());
    }
    raw.cols = usual.shape.back();
  }
  return open_raw(source, raw);
}

}  // namespace yoke::io

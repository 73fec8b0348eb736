#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <exception>
#include <span>
#include <utility>

#include "io/base/message.hpp"
#include "io/write/image.hpp"

namespace yoke::io {
namespace {

struct PngEncoder {
  explicit PngEncoder(OutputFile& to) : file(to) {}
  PngEncoder(const PngEncoder&) = delete;
  PngEncoder& operator=(const PngEncoder&) = delete;
  ~PngEncoder() { png_destroy_write_struct(&png, &info); }

  /// libpng reports an error by longjmp, so nothing in here has a destructor.
  bool encode(const Layout& layout, int bits, int colour_type, const std::byte* data) {
    const std::uint64_t rows = layout.shape[0];
    const std::uint64_t row_bytes = layout.bytes() / rows;
    if (info == nullptr) return false;
    if (setjmp(png_jmpbuf(png)) != 0) return false;  // NOLINT(*-setjmp-longjmp)
    png_set_write_fn(png, this, on_write, [](png_structp) {});
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, static_cast<png_uint_32>(layout.shape[1]),
                 static_cast<png_uint_32>(rows), bits, colour_type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!palette.empty()) png_set_PLTE(png, info, palette.data(), static_cast<int>(palette.size()));
    png_write_info_before_PLTE(png, info);
    // The chunks keep their order, and libpng writes the palette in its place among them.
    bool has_info = false;
    for (const PngChunk& chunk : chunks) {
      if (chunk.name == "PLTE" && !palette.empty()) {
        if (!std::exchange(has_info, true)) png_write_info(png, info);
        continue;
      }
      png_write_chunk(png, reinterpret_cast<png_const_bytep>(chunk.name.data()),
                      reinterpret_cast<png_const_bytep>(chunk.data.data()), chunk.data.size());
    }
    if (!has_info) png_write_info(png, info);
    png_set_packing(png);
    png_set_swap(png);
    for (std::uint64_t row = 0; row < rows; ++row) {
      png_write_row(png, reinterpret_cast<png_const_bytep>(data + row * row_bytes));
    }
    png_write_end(png, nullptr);
    return true;
  }

  static void on_write(png_structp png, png_bytep bytes, std::size_t size) {
    auto& self = *static_cast<PngEncoder*>(png_get_io_ptr(png));
    try {
      return self.file.write({reinterpret_cast<const char*>(bytes), size});
    } catch (...) {
      self.failure = std::current_exception();
    }
    png_longjmp(png, 1);
  }

  OutputFile& file;
  std::vector<png_color> palette;
  std::span<const PngChunk> chunks;
  std::exception_ptr failure;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
};

}  // namespace

void write_png(OutputFile& file, const Layout& layout, const std::byte* data) {
  const std::vector<std::uint64_t>& shape = layout.shape;
  const std::uint64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (layout.dtype != DType::u8 && layout.dtype != DType::u16) {
    refuse("cannot write {}: a PNG holds u8 or u16, and the result is {}; use .tif or .npy",
           file.path(), layout.text());
  }
  if (shape.size() < 2 || shape.size() > 3 || layout.size() == 0 || channels > 4 ||
      std::max(shape[0], shape[1]) > PNG_UINT_31_MAX) {
    refuse("cannot write {}: a PNG has rows, columns and up to 4 channels, and the result is {}",
           file.path(), layout.text());
  }
  constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGB_ALPHA};
  PngEncoder encoder(file);
  int bits = layout.dtype == DType::u8 ? 8 : 16;
  if (const Metadata* const metadata = layout.metadata.get()) {
    encoder.chunks = metadata->chunks;
    if (png_holds_bits(*metadata) && channels == 1) bits = static_cast<int>(metadata->bits);
    const Palette& palette = metadata->palette;
    const unsigned shift = palette.dtype == DType::u8 ? 0 : 8;
    for (std::size_t at = 0; bits != 16 && at < palette.colours.size(); at += palette.channels) {
      const auto part = [&](std::size_t channel) {
        return static_cast<png_byte>(palette.colours[at + channel] >> shift);
      };
      encoder.palette.push_back({part(0), part(1), part(2)});
    }
  }
  const int type = encoder.palette.empty() ? types.at(channels - 1) : PNG_COLOR_TYPE_PALETTE;
  if (encoder.encode(layout, bits, type, data)) return;
  if (encoder.failure) std::rethrow_exception(encoder.failure);
  throw Error("cannot write " + file.path() + ": libpng failed");
}

}  // namespace yoke::io

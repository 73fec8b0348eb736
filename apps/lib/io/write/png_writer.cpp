#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <exception>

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
  bool encode(const Layout& layout, int colour_type, const std::byte* data) {
    const std::uint64_t rows = layout.shape[0];
    const std::uint64_t row_bytes = layout.bytes() / rows;
    if (info == nullptr) return false;
    if (setjmp(png_jmpbuf(png)) != 0) return false;  // NOLINT(*-setjmp-longjmp)
    png_set_write_fn(png, this, on_write, [](png_structp) {});
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, static_cast<png_uint_32>(layout.shape[1]),
                 static_cast<png_uint_32>(rows), layout.dtype == DType::u8 ? 8 : 16, colour_type,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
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
  if (encoder.encode(layout, types.at(channels - 1), data)) return;
  if (encoder.failure) std::rethrow_exception(encoder.failure);
  throw Error("cannot write " + file.path() + ": libpng failed");
}

}  // namespace yoke::io

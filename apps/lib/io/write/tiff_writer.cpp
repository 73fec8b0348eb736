#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "io/base/descriptor.hpp"
#include "io/base/message.hpp"
#include "io/formats/tiff_file.hpp"
#include "io/write/image.hpp"

namespace yoke::io {
namespace {

constexpr std::uint64_t strip_bytes = 1 << 20;
// Past 4 GiB a file must be a BigTIFF, which fewer programs read. This leaves room for the tags.
constexpr std::uint64_t most_classic_bytes = 4'000'000'000;
constexpr std::uint64_t directory_bytes = 512;

struct Pages {
  std::uint64_t count = 1;
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
  std::uint64_t channels = 1;
};

Pages pages_of(const Layout& layout, const std::string& path) {
  std::vector<std::uint64_t> shape = layout.shape;
  Pages pages;
  if (layout.channels || (shape.size() >= 3 && (shape.back() == 3 || shape.back() == 4))) {
    pages.channels = shape.back();
    shape.pop_back();
  }
  if (shape.size() < 2 || shape.size() > 3 || layout.size() == 0 ||
      std::ranges::max(shape) > UINT32_MAX || pages.channels > UINT16_MAX) {
    refuse("cannot write {}: a TIFF has pages of rows and columns, and the result is {}", path,
           layout.text());
  }
  pages.count = shape.size() == 3 ? shape.front() : 1;
  pages.rows = shape.end()[-2];
  pages.cols = shape.back();
  return pages;
}

bool write_page(TIFF* tiff, const Pages& pages, DType dtype, const std::byte* data) {
  const std::uint64_t row_bytes = pages.cols * pages.channels * size_of(dtype);
  const std::uint64_t strip_rows =
      std::clamp<std::uint64_t>(strip_bytes / row_bytes, 1, pages.rows);
  const bool is_rgb = pages.channels == 3 || pages.channels == 4;
  const std::vector<std::uint16_t> extra(
      pages.channels - (is_rgb ? 3 : 1),
      pages.channels <= 4 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  const auto set = [&](std::uint32_t tag, std::uint64_t value) {
    TIFFSetField(tiff, tag, static_cast<std::uint32_t>(value));
  };
  set(TIFFTAG_IMAGEWIDTH, pages.cols);
  set(TIFFTAG_IMAGELENGTH, pages.rows);
  set(TIFFTAG_SAMPLESPERPIXEL, pages.channels);
  set(TIFFTAG_BITSPERSAMPLE, 8 * size_of(dtype));
  set(TIFFTAG_SAMPLEFORMAT, is_float(dtype)    ? SAMPLEFORMAT_IEEEFP
                            : is_signed(dtype) ? SAMPLEFORMAT_INT
                                               : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ROWSPERSTRIP, strip_rows);
  if (!extra.empty()) {
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(extra.size()), extra.data());
  }
  for (std::uint32_t strip = 0; strip * strip_rows < pages.rows; ++strip) {
    const Range rows = items_of({strip, strip + 1}, strip_rows, pages.rows);
    // NOLINTNEXTLINE(*-const-cast): a raw strip is only read.
    void* const bytes = const_cast<std::byte*>(data + rows.begin * row_bytes);
    if (TIFFWriteRawStrip(tiff, strip, bytes, static_cast<tmsize_t>(rows.size() * row_bytes)) < 0) {
      return false;
    }
  }
  return TIFFWriteDirectory(tiff) != 0;
}

}  // namespace

void write_tiff(OutputFile& file, const Layout& layout, const std::byte* data) {
  const Pages pages = pages_of(layout, file.path());
  const int descriptor = file.seekable();
  silence_libtiff();
  const bool is_big = layout.bytes() + pages.count * directory_bytes > most_classic_bytes;
  // Unlike TIFFClose, TIFFCleanup leaves the descriptor open.
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(
      TIFFFdOpen(descriptor, "file", is_big ? "w8" : "w"), TIFFCleanup);
  const std::uint64_t page_bytes = layout.bytes() / pages.count;
  for (std::uint64_t page = 0; page < pages.count; ++page) {
    if (tiff && write_page(tiff.get(), pages, layout.dtype, data + page * page_bytes)) continue;
    throw Error("cannot write " + file.path() + ": " + errno_text());
  }
}

}  // namespace yoke::io

// An uncompressed TIFF: the samples of all pages, then their masks, then the directories. libtiff
// is of no use here, since it cannot copy a field that it does not know.
#include <tiff.h>

#include <algorithm>

#include "io/base/message.hpp"
#include "io/write/image.hpp"

namespace yoke::io {
namespace {

constexpr std::uint64_t strip_bytes = 1 << 20;
// Past 4 GiB a file must be a BigTIFF, which fewer programs read. This leaves room for the strips.
constexpr std::uint64_t most_classic_bytes = 4'000'000'000;
constexpr std::uint64_t directory_bytes = 512;

/// The pages of the image, or of its mask.
struct PageSet {
  std::uint64_t count = 1;
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
  std::uint64_t channels = 1;
  DType dtype = DType::u8;
  std::uint64_t bits = 0;

  [[nodiscard]] std::uint64_t row_bytes() const { return (cols * channels * bits + 7) / 8; }
  [[nodiscard]] std::uint64_t page_bytes() const { return rows * row_bytes(); }
};

PageSet pages_of(const Layout& layout, const Metadata& metadata, const std::string& path) {
  std::vector<std::uint64_t> shape = layout.shape;
  PageSet pages{.dtype = layout.dtype,
                .bits = metadata.bits != 0 ? metadata.bits : 8 * size_of(layout.dtype)};
  const bool may_be_colour = metadata.pages.empty() && shape.size() >= 3;
  if (layout.channels || (may_be_colour && (shape.back() == 3 || shape.back() == 4))) {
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

class TiffEncoder {
 public:
  TiffEncoder(OutputFile& file, std::endian order, bool is_big)
      : file_(file), order_(order), word_(is_big ? 8 : 4) {}

  /// Says that `sample_bytes` follow, and then the first directory.
  void write_header(std::uint64_t sample_bytes) {
    put(order_ == std::endian::big ? "MM" : "II");
    put(word_ == 8 ? bytes(43, 2) + bytes(8, 2) + bytes(0, 2) : bytes(42, 2));
    put(bytes(2 * word_ + sample_bytes + sample_bytes % 2, word_));
  }

  /// Gives the offset of the first. Each of fewer than 8 bits is XORed with `flip`.
  std::uint64_t write_samples(const PageSet& pages, const std::byte* data, unsigned flip) {
    const std::uint64_t start = offset_;
    const std::size_t size = size_of(pages.dtype);
    const std::uint64_t length = pages.cols * pages.channels * size;
    const std::string_view all(reinterpret_cast<const char*>(data),
                               pages.count * pages.rows * length);
    const bool is_packed = pages.bits != 8 * size;
    if (!is_packed && (order_ == std::endian::native || size == 1)) {
      put(all);
      return start;
    }
    for (std::uint64_t at = 0; at < all.size(); at += length) {
      std::string row(all.substr(at, length));
      for (char* sample = row.data(); !is_packed && sample != row.data() + length; sample += size)
        std::reverse(sample, sample + size);
      put(is_packed ? packed(row, size, pages.bits, flip) : row);
    }
    return start;
  }

  /// `tags` gains the fields that say how the page's samples, at `samples`, are stored.
  void write_directory(TiffTags tags, const PageSet& pages, std::uint64_t samples, bool is_last) {
    describe(tags, pages, samples);
    if (offset_ % 2 != 0) put({"\0", 1});
    const std::size_t lead = word_ == 8 ? 8 : 2;
    const std::uint64_t end = offset_ + lead + tags.size() * (4 + 2 * word_) + word_;
    std::string entries = bytes(tags.size(), lead);
    std::string values;
    for (auto& [number, tag] : tags) {
      entries += bytes(number, 2) + bytes(tag.type, 2) + bytes(tag.count, word_);
      tag.bytes.resize(std::max(word_, tag.bytes.size() + tag.bytes.size() % 2));
      entries += tag.bytes.size() == word_ ? tag.bytes : bytes(end + values.size(), word_);
      if (tag.bytes.size() != word_) values += tag.bytes;
    }
    put(entries + bytes(is_last ? 0 : end + values.size(), word_) + values);
  }

  [[nodiscard]] TiffTag shorts(std::uint64_t value, std::uint64_t count = 1) const {
    return TiffTag::of(std::vector(count, static_cast<std::uint16_t>(value)), order_);
  }
  /// They have 64 bits only if one needs them.
  [[nodiscard]] TiffTag longs(const std::vector<std::uint64_t>& values) const {
    if (std::ranges::max(values) > UINT32_MAX) return TiffTag::of(values, order_);
    return TiffTag::of(std::vector<std::uint32_t>(values.begin(), values.end()), order_);
  }

 private:
  /// From the high bit down, whatever the byte order.
  static std::string packed(std::string_view row, std::size_t size, std::uint64_t bits,
                            unsigned flip) {
    std::string packed;
    std::uint64_t held = 0;
    std::uint64_t count = 0;
    for (; !row.empty(); row.remove_prefix(size)) {
      held = held << bits | (number_in(row.substr(0, size), std::endian::native) ^ flip);
      for (count += bits; count >= 8; count -= 8) packed += static_cast<char>(held >> (count - 8));
    }
    return count == 0 ? packed : packed + static_cast<char>(held << (8 - count));
  }

  void describe(TiffTags& tags, const PageSet& pages, std::uint64_t samples) const {
    const std::uint64_t strip_rows =
        std::clamp<std::uint64_t>(strip_bytes / pages.row_bytes(), 1, pages.rows);
    std::vector<std::uint64_t> offsets;
    std::vector<std::uint64_t> lengths;
    for (std::uint64_t row = 0; row < pages.rows; row += strip_rows) {
      offsets.push_back(samples + row * pages.row_bytes());
      lengths.push_back(std::min(strip_rows, pages.rows - row) * pages.row_bytes());
    }
    const int format = is_float(pages.dtype)    ? SAMPLEFORMAT_IEEEFP
                       : is_signed(pages.dtype) ? SAMPLEFORMAT_INT
                                                : SAMPLEFORMAT_UINT;
    tags[TIFFTAG_IMAGEWIDTH] = longs({pages.cols});
    tags[TIFFTAG_IMAGELENGTH] = longs({pages.rows});
    tags[TIFFTAG_BITSPERSAMPLE] = shorts(pages.bits, pages.channels);
    tags[TIFFTAG_COMPRESSION] = shorts(COMPRESSION_NONE);
    tags[TIFFTAG_STRIPOFFSETS] = longs(offsets);
    tags[TIFFTAG_SAMPLESPERPIXEL] = shorts(pages.channels);
    tags[TIFFTAG_ROWSPERSTRIP] = longs({strip_rows});
    tags[TIFFTAG_STRIPBYTECOUNTS] = longs(lengths);
    tags[TIFFTAG_PLANARCONFIG] = shorts(PLANARCONFIG_CONTIG);
    tags[TIFFTAG_SAMPLEFORMAT] = shorts(format, pages.channels);
    if (tags.contains(TIFFTAG_PHOTOMETRIC)) return;
    const bool is_rgb = pages.channels == 3 || pages.channels == 4;
    tags[TIFFTAG_PHOTOMETRIC] = shorts(is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (const std::uint64_t extra = pages.channels - (is_rgb ? 3 : 1); extra != 0) {
      tags.emplace(
          TIFFTAG_EXTRASAMPLES,
          shorts(pages.channels <= 4 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED, extra));
    }
  }

  [[nodiscard]] std::string bytes(std::uint64_t value, std::size_t size) const {
    return number_as_bytes(value, size, order_);
  }

  void put(std::string_view bytes) {
    file_.write(bytes);
    offset_ += bytes.size();
  }

  OutputFile& file_;
  std::endian order_;
  std::size_t word_;  ///< The bytes of an offset.
  std::uint64_t offset_ = 0;
};

/// A TIFF has a colour for every index that the bits allow: all the reds, the greens and the blues.
TiffTag colour_map(const Palette& palette, std::uint64_t bits, std::endian order) {
  std::vector<std::uint16_t> map(std::size_t{3} << bits);
  for (std::uint64_t at = 0; at < 3 * palette.size(); ++at) {
    map[(at % 3 << bits) + at / 3] = palette.colours[at / 3 * palette.channels + at % 3] * 257;
  }
  return TiffTag::of(map, order);
}

}  // namespace

void write_tiff(OutputFile& file, const Layout& layout, const std::byte* data) {
  const Metadata none;
  const Metadata& metadata = layout.metadata ? *layout.metadata : none;
  const PageSet pages = pages_of(layout, metadata, file.path());
  const PageSet masks{metadata.mask ? pages.count : 0, pages.rows, pages.cols, 1, DType::u8, 1};
  const std::uint64_t sample_bytes =
      pages.count * pages.page_bytes() + masks.count * masks.page_bytes();
  std::uint64_t size = sample_bytes + (pages.count + masks.count) * directory_bytes;
  for (const TiffTags& tags : metadata.pages) {
    for (const auto& [number, tag] : tags) size += tag.bytes.size() + 16;
  }

  TiffEncoder encoder(file, metadata.endian, size > most_classic_bytes);
  encoder.write_header(sample_bytes);
  const std::uint64_t samples = encoder.write_samples(pages, data, 0);
  const std::uint64_t flags =
      !metadata.mask ? 0
                     : encoder.write_samples(
                           masks, static_cast<const std::byte*>(metadata.mask->view().data), 1);
  for (std::uint64_t page = 0; page < pages.count; ++page) {
    TiffTags tags = metadata.pages.empty() ? TiffTags() : metadata.pages.at(page);
    if (metadata.pages.empty() && !metadata.palette.colours.empty()) {
      tags[TIFFTAG_PHOTOMETRIC] = encoder.shorts(PHOTOMETRIC_PALETTE);
      tags[TIFFTAG_COLORMAP] = colour_map(metadata.palette, pages.bits, metadata.endian);
    }
    const bool is_last = page + 1 == pages.count;
    encoder.write_directory(std::move(tags), pages, samples + page * pages.page_bytes(),
                            is_last && !metadata.mask);
    if (!metadata.mask) continue;
    encoder.write_directory({{TIFFTAG_SUBFILETYPE, encoder.longs({FILETYPE_MASK})},
                             {TIFFTAG_PHOTOMETRIC, encoder.shorts(PHOTOMETRIC_MASK)}},
                            masks, flags + page * masks.page_bytes(), is_last);
  }
}

}  // namespace yoke::io

#include "io/formats/tiff_page.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "io/base/message.hpp"
#include "io/formats/half.hpp"
#include "io/formats/reader.hpp"

namespace yoke::io {
namespace {

DType sample_type(std::uint16_t format, std::uint64_t bits) {
  if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP) {
    refuse("complex numbers are not supported");
  }
  const char kind = format == SAMPLEFORMAT_IEEEFP ? 'f' : format == SAMPLEFORMAT_INT ? 'i' : 'u';
  if (kind == 'u' && bits >= 1 && bits <= 16) return bits <= 8 ? DType::u8 : DType::u16;
  if (kind == 'f' && bits == 16) return DType::f32;
  for (const DType dtype : all_dtypes) {
    if (name(dtype).front() == kind && size_of(dtype) * 8 == bits) return dtype;
  }
  refuse("{}-bit samples of type {}{} are not supported", bits, kind, bits);
}

/// The most that one byte can expand to, where the codec has a useful bound.
std::optional<std::uint64_t> max_ratio(std::uint16_t compression) {
  switch (compression) {
    case COMPRESSION_NONE:
      return 1;
    case COMPRESSION_PACKBITS:
      return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
      return max_deflate_ratio;
    case COMPRESSION_LZW:
      return 4096;
    default:
      return std::nullopt;
  }
}

/// Samples are packed from the high bit down, whatever the file's byte order.
std::uint16_t packed_sample(const std::byte* row, std::uint64_t index, std::uint64_t bits) {
  const std::uint64_t end = (index + 1) * bits;
  std::uint32_t window = 0;
  for (std::uint64_t at = index * bits / 8; at * 8 < end; ++at) {
    window = window << 8U | std::to_integer<std::uint32_t>(row[at]);
  }
  return static_cast<std::uint16_t>(window >> (8 - end % 8) % 8 & ((1U << bits) - 1));
}

}  // namespace

TiffPage::TiffPage(TiffFile& file)
    : file_(&file),
      rows_(file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
      cols_(file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
      channels_(file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      bits_(file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      planes_(file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels_
                                                                                       : 1),
      tiled_(TIFFIsTiled(file.get()) != 0),
      block_rows_(file.field<std::uint32_t>(tiled_ ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP)),
      block_cols_(tiled_ ? file.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : cols_),
      layout_(image_layout(sample_type(file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT), bits_),
                           rows_, cols_, channels_)) {
  if (layout_.size() == 0 || block_rows_ == 0 || block_cols_ == 0) {
    refuse("it has an image, strip or tile with no pixels");
  }
  if (file.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
    refuse("volumes (ImageDepth) are not supported; save it as a stack of pages");
  }
  if (!tiled_) block_rows_ = std::min(block_rows_, rows_);
  block_row_bytes_ = task_count(block_cols_ * (channels_ / planes_) * bits_, 8);
  set_up_colour();
  find_predictor();
  check_fits_file();
}

void TiffPage::set_up_colour() const {
  const auto compression = file_->field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    refuse("this libtiff cannot decode TIFF compression {}", compression);
  }
  const auto colour = file_->field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  if (colour == PHOTOMETRIC_LOGL || colour == PHOTOMETRIC_LOGLUV) {
    refuse("LogLuv samples are not supported");
  }
  if (colour != PHOTOMETRIC_YCBCR) return;
  if (compression == COMPRESSION_JPEG && planes_ == 1) {
    TIFFSetField(file_->get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    return;
  }
  std::uint16_t across = 0;
  std::uint16_t down = 0;
  TIFFGetFieldDefaulted(file_->get(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
  if (across != 1 || down != 1) refuse("subsampled YCbCr is supported only with JPEG compression");
}

Palette TiffPage::palette() const {
  std::array<const std::uint16_t*, 3> ramps{};
  if (file_->field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_PALETTE || channels_ != 1 ||
      bits_ > 16 || is_signed(layout_.dtype) || is_float(layout_.dtype) ||
      TIFFGetField(file_->get(), TIFFTAG_COLORMAP, ramps.data(), &ramps[1], &ramps[2]) == 0) {
    return {};
  }
  Palette palette;
  for (std::uint64_t at = 0; at < std::uint64_t{3} << bits_; ++at) {
    palette.colours.push_back(ramps.at(at % 3)[at / 3]);
  }
  // The field has 16 bits, but most programs store 8 there: times 256 or 257, or as they are.
  const auto is_scaled = [](std::uint16_t value) { return value % 256 == 0 || value % 257 == 0; };
  if (std::ranges::all_of(palette.colours, is_scaled)) {
    for (std::uint16_t& value : palette.colours) value >>= 8U;
  } else if (std::ranges::max(palette.colours) > 255) {
    palette.dtype = DType::u16;
  }
  return palette;
}

// libtiff knows predictors only under the codecs that it writes them for.
void TiffPage::find_predictor() {
  if (file_->field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_PACKBITS) return;
  const std::uint64_t predictor = file_->number_in(file_->tag(TIFFTAG_PREDICTOR, 1).bytes);
  differenced_ = predictor > PREDICTOR_NONE;
  if (differenced_ && (predictor != PREDICTOR_HORIZONTAL || bits_ != size_of(layout_.dtype) * 8)) {
    refuse("predictor {} on {}-bit samples is not supported under PackBits; save it with Deflate",
           predictor, bits_);
  }
}

void TiffPage::undo_differences(std::byte* block, std::uint64_t rows) const {
  static_assert(std::endian::native == std::endian::little, "a sample is the start of a word");
  const std::size_t size = bits_ / 8;
  const std::size_t pixel = channels_ / planes_ * size;
  for (std::byte* row = block; rows-- > 0; row += block_row_bytes_) {
    for (std::uint64_t at = pixel; at < block_row_bytes_; at += size) {
      std::uint64_t left = 0;
      std::uint64_t sample = 0;
      std::memcpy(&left, row + at - pixel, size);
      std::memcpy(&sample, row + at, size);
      sample += left;
      std::memcpy(row + at, &sample, size);
    }
  }
}

bool TiffPage::is_unwritten(std::uint32_t index) const {
  int offset_failed = 0;
  int count_failed = 0;
  return TIFFGetStrileOffsetWithErr(file_->get(), index, &offset_failed) == 0 &&
         TIFFGetStrileByteCountWithErr(file_->get(), index, &count_failed) == 0 &&
         offset_failed == 0 && count_failed == 0;
}

std::uint64_t TiffPage::unwritten_blocks() const {
  std::uint64_t count = 0;
  for (std::uint32_t index = 0; index < blocks(); ++index) count += is_unwritten(index) ? 1 : 0;
  return count;
}

void TiffPage::check_fits_file() const {
  TIFF* const tiff = file_->get();
  if (blocks() != (tiled_ ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff))) {
    refuse("its strips or tiles do not cover a {} image", layout_.text());
  }
  // libtiff pads a list that is too short with the zeros that mark an unwritten block.
  const std::uint64_t listed =
      file_->tag(tiled_ ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, 1).count;
  const auto ratio = max_ratio(file_->field<std::uint16_t>(TIFFTAG_COMPRESSION));
  for (std::uint32_t index = 0; index < blocks(); ++index) {
    if (is_unwritten(index) && index < listed) continue;
    const std::uint64_t offset = TIFFGetStrileOffset(tiff, index);
    const std::uint64_t stored = TIFFGetStrileByteCount(tiff, index);
    const std::uint64_t held = std::min(stored, file_->size() - std::min(offset, file_->size()));
    if (held == 0 ||
        (ratio ? block(index).rows > held * *ratio / block_row_bytes_ : held < stored)) {
      refuse("it is truncated: {} {} of a {} image is missing or too short",
             tiled_ ? "tile" : "strip", index, layout_.text());
    }
  }
}

std::uint64_t TiffPage::blocks() const {
  return task_count(rows_, block_rows_) * task_count(cols_, block_cols_) * planes_;
}

TiffPage::Patch TiffPage::block(std::uint64_t index) const {
  const std::uint64_t across = task_count(cols_, block_cols_);
  const std::uint64_t down = task_count(rows_, block_rows_);
  const std::uint64_t top = index / across % down * block_rows_;
  const std::uint64_t left = index % across * block_cols_;
  return {top, left, std::min(block_rows_, rows_ - top), std::min(block_cols_, cols_ - left),
          index / across / down};
}

void TiffPage::unpack_row(const std::byte* from, std::uint64_t samples, std::byte* to) const {
  const std::size_t size = size_of(layout_.dtype);
  if (bits_ == size * 8 && planes_ == 1) {
    std::memcpy(to, from, samples * size);
    return;
  }
  for (std::uint64_t i = 0; i < samples; ++i, to += planes_ * size) {
    if (bits_ == size * 8) {
      std::memcpy(to, from + i * size, size);
    } else if (layout_.dtype == DType::f32) {
      std::uint16_t half = 0;
      std::memcpy(&half, from + i * sizeof half, sizeof half);
      const float value = widened_halves()[half];
      std::memcpy(to, &value, sizeof value);
    } else if (const std::uint16_t value = packed_sample(from, i, bits_); size == 1) {
      *to = static_cast<std::byte>(value);
    } else {
      std::memcpy(to, &value, sizeof value);
    }
  }
}

void TiffPage::decode(std::byte* to, Scalar blank) const {
  const std::size_t size = size_of(layout_.dtype);
  const std::uint64_t row_bytes = cols_ * channels_ * size;
  const bool direct = !tiled_ && planes_ == 1 && bits_ == size * 8;
  HostArray scratch({DType::u8, {direct ? 0 : std::min(block_rows_, rows_), block_row_bytes_}});
  auto* const packed = static_cast<std::byte*>(scratch.view().data);
  std::uint64_t blank_sample = 0;
  static_cast<void>(blank.store(layout_.dtype, &blank_sample));

  for (std::uint32_t index = 0; index < blocks(); ++index) {
    const auto [top, left, rows, cols, plane] = block(index);
    std::byte* const corner = to + top * row_bytes + (left * channels_ + plane) * size;
    if (is_unwritten(index)) {
      const std::uint64_t across = cols * channels_ / planes_;
      for (std::uint64_t at = 0; at < rows * across; ++at) {
        std::memcpy(corner + at / across * row_bytes + at % across * planes_ * size, &blank_sample,
                    size);
      }
      continue;
    }
    file_->read_block(index, direct ? corner : packed, rows * block_row_bytes_);
    if (differenced_) undo_differences(direct ? corner : packed, rows);
    for (std::uint64_t row = 0; row < rows && !direct; ++row) {
      unpack_row(packed + row * block_row_bytes_, cols * channels_ / planes_,
                 corner + row * row_bytes);
    }
  }
}

}  // namespace yoke::io

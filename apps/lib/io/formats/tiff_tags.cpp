#include "io/formats/tiff_tags.hpp"

#include <tiffio.h>

#include <algorithm>
#include <array>

#include "io/base/message.hpp"
#include "io/formats/tiff_gdal.hpp"

namespace yoke::io {
namespace {

constexpr std::uint16_t imagej_lengths_tag = 50838;
constexpr std::uint16_t imagej_notes_tag = 50839;

// clang-format off
/// These say how the samples are stored, or are worked out from them.
constexpr auto storage_tags = std::to_array<std::uint16_t>({
    254, 255, 256, 257, 258, 259, 266, 273, 277, 278, 279, 284, 288, 289,  // Size and strips.
    322, 323, 324, 325, 339, 32995, 32996, 32997, 32998,                   // Tiles and types.
    292, 293, 317, 347, 512, 513, 514, 515, 519, 520, 521, 50674,          // Codecs.
    280, 281, 340, 341});                                                  // Least and greatest.

constexpr auto meaning_tags = std::to_array<std::uint16_t>({
    262, 263, 274, 290, 291, 301, 318, 319, 320, 321, 332, 334, 336, 338, 342,
    529, 530, 531, 532, 34675, gdal_nodata_tag,
    282, 283, 296});                                                       // Resolution.

/// Beside these, any text is kept. Other unknown fields may hold offsets into the file.
constexpr auto other_kept_tags = std::to_array<std::uint16_t>({
    286, 287, 297, 700, 33723,                                             // Position, XMP, IPTC.
    pixel_scale_tag, tie_points_tag, transformation_tag, 34735, 34736, rpc_tag,
    imagej_lengths_tag, imagej_notes_tag});
// clang-format on

bool is_among(std::uint16_t tag, std::span<const std::uint16_t> tags) {
  return std::ranges::count(tags, tag) != 0;
}

std::string name_of_tag(std::uint16_t tag) {
  if (tag == TIFFTAG_SUBIFD) return "its smaller images";
  if (tag == TIFFTAG_EXIFIFD) return "its Exif data";
  return tag == TIFFTAG_GPSIFD ? "its GPS data" : fmt::format("its TIFF field {}", tag);
}

}  // namespace

void add_page_tags(const TiffTags& tags, Metadata& metadata) {
  TiffTags& kept = metadata.pages.emplace_back();
  for (const auto& [number, tag] : tags) {
    if (is_among(number, storage_tags) || tag.count == 0) continue;
    const bool is_known = is_among(number, meaning_tags) || is_among(number, other_kept_tags);
    const bool is_sound =
        tag.type >= TIFF_BYTE && tag.type <= TIFF_DOUBLE &&
        tag.bytes.size() / TIFFDataWidth(static_cast<TIFFDataType>(tag.type)) == tag.count;
    if (is_sound && (is_known || tag.type == TIFF_ASCII)) {
      kept[number] = tag;
    } else {
      metadata.lose(name_of_tag(number));
    }
  }
  const auto holds = [&](std::uint16_t number, double value) {
    return tags.contains(number) && tags.at(number).numbers(metadata.endian) == std::vector{value};
  };
  // Such samples were read as RGB.
  if (holds(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR) &&
      holds(TIFFTAG_COMPRESSION, COMPRESSION_JPEG) &&
      !holds(TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE)) {
    std::erase_if(kept, [](const auto& entry) {
      return entry.first >= TIFFTAG_YCBCRCOEFFICIENTS && entry.first <= TIFFTAG_REFERENCEBLACKWHITE;
    });
    kept.erase(TIFFTAG_PHOTOMETRIC);
  }
  drop_statistics(kept);
}

TiffTags colour_tags(const TiffTags& tags) {
  TiffTags kept = tags;
  std::erase_if(kept, [](const auto& entry) { return !is_among(entry.first, meaning_tags); });
  return kept;
}

void drop_imagej_notes(TiffTags& tags, Metadata& metadata) {
  tags.erase(imagej_lengths_tag);
  if (tags.erase(imagej_notes_tag) != 0) metadata.lose("its ImageJ labels, colours and regions");
}

void move_page(TiffTags& tags, std::int64_t right, std::int64_t down, Metadata& metadata) {
  if (right == 0 && down == 0) return;
  move_georeference(tags, static_cast<double>(right), static_cast<double>(down), metadata.endian);
  if (tags.erase(TIFFTAG_XPOSITION) + tags.erase(TIFFTAG_YPOSITION) != 0)
    metadata.lose("its position on the page");
  if (!tags.contains(imagej_notes_tag) || !tags.contains(imagej_lengths_tag)) return;
  // The notes start with a list of their kinds, whose length comes first among the lengths.
  const std::vector<double> lengths = tags[imagej_lengths_tag].numbers(metadata.endian);
  std::string kinds = tags[imagej_notes_tag].bytes.substr(
      0, lengths.empty() ? 0 : static_cast<std::size_t>(std::clamp(lengths[0], 0.0, 1e6)));
  if (metadata.endian == std::endian::little) std::ranges::reverse(kinds);
  if (kinds.find("roi ") != std::string::npos || kinds.find("over") != std::string::npos)
    drop_imagej_notes(tags, metadata);
}

}  // namespace yoke::io

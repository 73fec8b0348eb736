#include "io/write/carry.hpp"

#include <tiff.h>

#include <algorithm>
#include <filesystem>

#include "io/base/message.hpp"
#include "io/formats/tiff_description.hpp"
#include "io/formats/tiff_gdal.hpp"
#include "io/formats/tiff_tags.hpp"

namespace yoke::io {
namespace {

/// What becomes of one axis.
struct AxisChange {
  std::uint64_t old_length = 0;
  std::uint64_t length = 0;
  std::int64_t shift = 0;  ///< Of each element that stays.

  [[nodiscard]] bool is_none() const { return length == old_length && shift == 0; }
  /// The old index of the element at `index`; none if it is new.
  [[nodiscard]] std::optional<std::uint64_t> origin(std::uint64_t index) const {
    const std::uint64_t old = index - static_cast<std::uint64_t>(shift);
    return old < old_length ? std::optional(old) : std::nullopt;
  }
};

void change_columns(Metadata::Table& table, const AxisChange& columns) {
  const Metadata::Table old = table;
  table.whole.clear();
  for (Metadata::Heading& heading : table.headings) heading.names.clear();
  for (std::uint64_t column = 0; column < columns.length; ++column) {
    const std::optional<std::uint64_t> origin = columns.origin(column);
    table.whole.push_back(origin ? old.whole[*origin] : std::ranges::count(old.whole, false) == 0);
    for (std::size_t line = 0; line < old.headings.size(); ++line) {
      const std::vector<std::string>& names = old.headings[line].names;
      // A new column needs a name, since a first column without one is an index.
      if (!names.empty())
        table.headings[line].names.push_back(origin ? names[*origin]
                                                    : fmt::format("pad{}", column + 1));
    }
  }
}

void change_pages(Metadata& metadata, const AxisChange& pages) {
  std::vector<TiffTags> tags(pages.length, colour_tags(metadata.pages.front()));
  for (std::uint64_t page = 0; page < pages.length; ++page) {
    if (const auto origin = pages.origin(page)) tags[page] = metadata.pages[*origin];
  }
  // The first page's description is that of the stack.
  if (auto description = metadata.pages.front().extract(TIFFTAG_IMAGEDESCRIPTION);
      description && !tags.empty()) {
    if (pages.shift > 0) tags[pages.shift].erase(TIFFTAG_IMAGEDESCRIPTION);
    tags.front().insert(std::move(description));
  }
  metadata.pages = std::move(tags);
  describe_as_plain_stack(metadata);
}

void change_channels(Metadata& metadata) {
  metadata.lose("the meaning of its channels");
  metadata.bits = 0;
  metadata.chunks.clear();
  describe_as_plain_stack(metadata);
  for (TiffTags& tags : metadata.pages) {
    for (const int tag :
         {TIFFTAG_PHOTOMETRIC, TIFFTAG_EXTRASAMPLES, TIFFTAG_ICCPROFILE, int{gdal_metadata_tag}}) {
      tags.erase(static_cast<std::uint16_t>(tag));
    }
  }
}

/// New pixels are data, unless they are copies of ones that are not.
std::shared_ptr<const HostArray> padded_mask(const HostArray& mask, PadOptions options,
                                             PadDirection direction,
                                             std::span<const AxisChange> changes) {
  options.axes.resize(mask.layout().shape.size());
  options.fill = 0;
  Layout layout{DType::u8};
  for (const AxisChange& axis : changes.first(options.axes.size()))
    layout.shape.push_back(axis.length);
  auto padded = std::make_shared<HostArray>(layout);
  (direction == PadDirection::pad ? reference::pad : reference::unpad)(mask, *padded, options);
  return padded;
}

/// A chunk oFFs is a position: two signed numbers, and 0 if their unit is the pixel.
void move_chunks(Metadata& metadata, std::int64_t right, std::int64_t down) {
  std::erase_if(metadata.chunks, [&](PngChunk& chunk) {
    if (chunk.name != "oFFs" || (right == 0 && down == 0)) return false;
    if (chunk.data.size() != 9 || chunk.data[8] != 0) {
      metadata.lose("its position on the page");
      return true;
    }
    const auto moved = [&](std::size_t at, std::int64_t shift) {
      return number_as_bytes(number_in(chunk.data.substr(at, 4), std::endian::big) - shift, 4,
                             std::endian::big);
    };
    chunk.data = moved(0, right) + moved(4, down) + '\0';
    return false;
  });
}

/// GDAL's files beside an image are by pixel, and nothing here writes them.
void lose_files_beside(Metadata& metadata, bool moved) {
  namespace fs = std::filesystem;
  const std::string stem = fs::path(metadata.path).replace_extension().string();
  std::vector<std::string> paths{metadata.path + ".msk", metadata.path + ".ovr",
                                 metadata.path + ".aux.xml"};
  if (moved)
    paths.insert(paths.end(), {stem + ".tfw", stem + ".pgw", stem + ".wld", metadata.path + "w"});
  for (const std::string& path : paths) {
    if (std::error_code unknown; fs::exists(path, unknown))
      metadata.lose("what " + path + " says of it");
  }
}

void lose_tags(const TiffTags& tags, Metadata& metadata) {
  const auto value = [&](std::uint16_t tag, double usual) {
    const auto found = tags.find(tag);
    const std::vector<double> numbers =
        found != tags.end() ? found->second.numbers(metadata.endian) : std::vector<double>();
    return numbers.empty() ? usual : numbers[0];
  };
  const double colour = value(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
  if (colour == PHOTOMETRIC_MINISWHITE) metadata.lose("white as 0");
  if (colour > PHOTOMETRIC_PALETTE ||
      value(TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNASSALPHA) != EXTRASAMPLE_UNASSALPHA) {
    metadata.lose("the meaning of its channels");
  }
  if (value(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT)
    metadata.lose("its orientation");
  if (tags.contains(tie_points_tag) || tags.contains(transformation_tag) || tags.contains(rpc_tag))
    metadata.lose("its georeference");
  if (tags.contains(gdal_nodata_tag) || tags.contains(gdal_metadata_tag) || metadata.mask)
    metadata.lose("its nodata and GDAL's other metadata");
  if (tags.contains(TIFFTAG_ICCPROFILE)) metadata.lose("its colour profile");
}

}  // namespace

std::shared_ptr<const Metadata> padded(const Metadata& metadata, const PadOptions& options,
                                       PadDirection direction) {
  auto result = std::make_shared<Metadata>(metadata);
  std::vector<AxisChange> changes;
  Layout after{.channels = metadata.has_channels};
  for (const PadAxis& axis : options.axes) {
    const auto before = static_cast<std::int64_t>(axis.before);
    changes.push_back(direction == PadDirection::pad
                          ? AxisChange{axis.length, axis.padded(), before}
                          : AxisChange{axis.padded(), axis.length, -before});
    after.shape.push_back(changes.back().length);
  }
  if (after.size() == 0) {
    *result = {.format = metadata.format, .path = metadata.path, .lost = {"all that it holds"}};
    return result;
  }
  if (metadata.format == Format::text) change_columns(result->table, changes.at(1));
  if (metadata.format != Format::png && metadata.format != Format::tiff) return result;

  const std::span<const AxisChange> image = std::span(changes).last(metadata.has_channels ? 3 : 2);
  const std::int64_t down = image[0].shift;
  const std::int64_t right = image[1].shift;
  if (metadata.mask) result->mask = padded_mask(*metadata.mask, options, direction, changes);
  if (changes.size() > image.size() && !changes[0].is_none()) change_pages(*result, changes[0]);
  if (metadata.has_channels && !image[2].is_none()) change_channels(*result);
  for (TiffTags& tags : result->pages) move_page(tags, right, down, *result);
  describe_resized(*result, after, right, down);
  move_chunks(*result, right, down);
  lose_files_beside(*result, right != 0 || down != 0);
  return result;
}

std::vector<std::string> losses(const Metadata& metadata, Format format) {
  if (format == metadata.format) return metadata.lost;
  Metadata left{.lost = metadata.lost, .endian = metadata.endian, .mask = metadata.mask};
  if (!metadata.pages.empty()) lose_tags(metadata.pages.front(), left);
  for (const PngChunk& chunk : metadata.chunks) {
    if (chunk.name == "tRNS") left.lose("its transparency");
    if (chunk.name == "iCCP") left.lose("its colour profile");
    if (chunk.name == "eXIf") left.lose("its orientation and other Exif data");
  }
  const bool holds_palette =
      format == Format::tiff || (format == Format::png && metadata.palette.size() <= 256);
  if (!metadata.palette.colours.empty() && !holds_palette) left.lose("its palette");
  if (metadata.bits != 0 && format == Format::png &&
      (!png_holds_bits(metadata) || metadata.has_channels)) {
    left.lose(fmt::format("its depth of {} bits", metadata.bits));
  }
  if (!metadata.table.headings.empty()) left.lose("its header");
  return left.lost;
}

}  // namespace yoke::io

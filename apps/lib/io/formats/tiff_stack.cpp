#include "io/formats/tiff_stack.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "io/base/message.hpp"
#include "io/formats/tiff_description.hpp"
#include "io/formats/tiff_gdal.hpp"
#include "io/formats/tiff_page.hpp"

namespace yoke::io {
namespace {

/// The same as libtiff's limit on directories.
constexpr std::uint64_t max_pages = std::uint64_t{1} << 20;

std::string description_of(const TiffFile& file) {
  return file.tag(TIFFTAG_IMAGEDESCRIPTION).text();
}

/// Some programs write one directory for a whole stack, with each page's samples after the last
/// one's: MetaMorph always, ImageJ past 4 GiB, and tifffile on request. Says how many pages it has.
std::uint64_t run_length(TiffFile& file) {
  constexpr std::uint32_t metamorph_planes = 33629;
  std::uint32_t planes = 0;
  const void* entries = nullptr;
  if (TIFFGetField(file.get(), metamorph_planes, &planes, &entries) != 0) return planes;

  return described_run(description_of(file), [&] { return TiffPage(file).layout().size(); });
}

[[noreturn]] void refuse_page(std::uint64_t wanted, std::uint64_t pages) {
  refuse("it has no --page {}: its pages are 0 to {}", wanted, pages - 1);
}

std::vector<TiffEntry> list_run(TiffFile& file, std::optional<std::uint64_t> wanted) {
  const Layout layout = TiffPage(file).layout();
  const std::uint64_t count = run_length(file);
  if (count > max_pages) refuse("it has over {} pages, the limit", max_pages);
  if (wanted >= count) refuse_page(wanted.value(), count);
  const bool plain = file.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
  const std::uint64_t held =
      plain ? (file.size() - TIFFGetStrileOffset(file.get(), 0)) / layout.bytes() : 0;
  const Nodata nodata = gdal_nodata(file);
  std::vector<TiffEntry> pages;
  for (std::uint64_t page = 0; page < count; ++page) {
    if (wanted.value_or(page) != page) continue;
    if (page != 0 && page >= held) {
      refuse("it describes {} pages in one directory, but is {}; --page 0 reads the first", count,
             plain ? "truncated" : "compressed");
    }
    pages.push_back({layout, TIFFCurrentDirOffset(file.get()), page * layout.bytes(), nodata});
  }
  return pages;
}

/// What can be known of any directory, even one whose samples cannot be read.
struct Directory {
  explicit Directory(const TiffFile& file)
      : offset(TIFFCurrentDirOffset(file.get())),
        rows(file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
        cols(file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
        bits(file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        reduced((file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0),
        is_mask((file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_MASK) != 0) {}

  [[nodiscard]] std::uint64_t pixels() const { return rows * cols; }
  [[nodiscard]] bool as_large_as(const Directory& other) const {
    return rows == other.rows && cols == other.cols;
  }
  /// Whether both its sides are those of `full` over one factor, give or take the rounding.
  [[nodiscard]] bool is_level_of(const Directory& full) const {
    const double factor = static_cast<double>(std::max(full.rows, full.cols)) /
                          static_cast<double>(std::max(rows, cols));
    const auto fits = [&](std::uint64_t side, std::uint64_t whole) {
      return std::abs(static_cast<double>(side) - static_cast<double>(whole) / factor) < 1.5;
    };
    // Below a few pixels, any shape is within the rounding.
    return factor > 1.4 && bits == full.bits && std::min(rows, cols) >= 4 &&
           fits(rows, full.rows) && fits(cols, full.cols);
  }

  std::uint64_t offset, rows, cols, bits;
  bool reduced, is_mask;
  std::uint64_t mask = 0;
};

/// The directory that `file` is on, and its SubIFDs. A family's smaller images are previews.
std::vector<Directory> family_of(const TiffFile& file, const Source& source) {
  std::vector<Directory> family{Directory(file)};
  std::uint16_t count = 0;
  const std::uint64_t* offsets = nullptr;
  TIFFGetField(file.get(), TIFFTAG_SUBIFD, &count, &offsets);
  for (const std::uint64_t offset : std::span(offsets, count)) {
    if (offset == 0) continue;
    TiffFile child(source);
    child.open_directory(offset, 0);
    family.emplace_back(child);
  }
  const std::uint64_t largest = std::ranges::max(family, {}, &Directory::pixels).pixels();
  for (Directory& member : family) member.reduced |= member.pixels() < largest;
  return family;
}

void add_family(const std::vector<Directory>& family, std::vector<Directory>& images) {
  for (const Directory& found : family) {
    if (found.reduced) continue;
    if (!found.is_mask) {
      images.push_back(found);
    } else if (!images.empty() && found.as_large_as(images.back())) {
      images.back().mask = found.offset;
    }
  }
}

/// Past the first `enough`, it looks only for the last one's mask, and does not mind damage.
std::vector<Directory> list_images(TiffFile& file, const Source& source, std::uint64_t enough) {
  std::vector<Directory> images;
  for (std::uint64_t seen = 1;; ++seen) {
    if (seen > max_pages) refuse("it has over {} pages, the limit", max_pages);
    std::vector<Directory> family = family_of(file, source);
    if (seen == 1 && family.size() == 1 && TIFFLastDirectory(file.get()) != 0) return family;
    add_family(family, images);
    try {
      if (images.size() > enough || !file.next_directory()) return images;
    } catch (const InvalidArgument&) {
      if (images.size() == enough) return images;
      throw;
    }
  }
}

/// Slide scanners flag neither their levels nor their pictures of the label.
bool is_slide(const TiffFile& file) {
  constexpr std::uint16_t hamamatsu_flag = 65420;
  const std::string text = description_of(file);
  return text.starts_with("Aperio") || text.find("PerkinElmer-QPI") != std::string::npos ||
         text.find("DPUfsImport") != std::string::npos || file.tag(hamamatsu_flag, 1).count != 0;
}

void drop_unflagged_levels(std::vector<Directory>& images, bool slide, Remarks& remarks) {
  const auto largest = std::ranges::max_element(images, {}, &Directory::pixels);
  const Directory full = *largest;
  const auto is_smaller = [&](const Directory& image) { return !image.as_large_as(full); };
  if (std::ranges::none_of(images, is_smaller)) return;
  if (slide) {
    remarks.notes.push_back(fmt::format(
        "it is a slide, so its {} smaller images are left out; --page reads one of them",
        std::erase_if(images, is_smaller)));
  } else if (std::ranges::all_of(images, [&](const Directory& image) {
               return !is_smaller(image) || image.is_level_of(full);
             })) {
    refuse(
        "its smaller pages have the shape of the largest, as the levels of a pyramid do; give "
        "--page {} for the full resolution, or --page all to pool them",
        largest - images.begin());
  }
}

}  // namespace

TiffStack list_tiff_pages(const Source& source, const ReadOptions& options) {
  TiffFile file(source);
  file.next_directory();
  TiffStack stack;
  const auto place_channels = [&, description = description_of(file)] {
    if (!options.page) stack.remarks.page_channels = page_channels(description, stack.pages.size());
  };
  if (TIFFLastDirectory(file.get()) != 0 && run_length(file) > 1) {
    stack.remarks.half = TiffPage(file).is_half();
    stack.pages = list_run(file, options.page);
    stack.is_whole = !options.page;
    place_channels();
    return stack;
  }
  const bool slide = is_slide(file);
  const Nodata first_nodata = gdal_nodata(file);
  std::vector<Directory> images =
      list_images(file, source, std::min(options.page.value_or(max_pages), max_pages) + 1);
  if (images.empty()) refuse("it holds only thumbnails or masks");
  if (options.page) {
    if (*options.page >= images.size()) refuse_page(*options.page, images.size());
    stack.is_whole = images.size() == 1;
    images = {images[*options.page]};
  } else if (!options.all_pages) {
    drop_unflagged_levels(images, slide, stack.remarks);
  }

  stack.remarks.half = true;
  std::uint64_t zero_blocks = 0;
  for (const Directory& image : images) {
    if (TIFFCurrentDirOffset(file.get()) != image.offset) file.open_directory(image.offset, 0);
    const TiffPage page(file);
    Nodata nodata = gdal_nodata(file);
    if (!nodata.value) nodata.value = first_nodata.value;
    nodata.masked = image.mask != 0;
    stack.pages.push_back({page.layout(), image.offset, 0, nodata, image.mask});
    stack.remarks.half &= page.is_half();
    if (!nodata.value && !nodata.masked) zero_blocks += page.unwritten_blocks();
  }
  if (zero_blocks != 0) {
    stack.remarks.notes.push_back(fmt::format(
        "it is sparse: {} strips or tiles were never written, and stand for 0", zero_blocks));
  }
  place_channels();
  return stack;
}

}  // namespace yoke::io

// TIFF and BigTIFF, as a stack of pages.
#include <algorithm>
#include <functional>
#include <set>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/tiff_description.hpp"
#include "io/formats/tiff_gdal.hpp"
#include "io/formats/tiff_page.hpp"
#include "io/formats/tiff_stack.hpp"
#include "io/formats/tiff_tags.hpp"

namespace yoke::io {
namespace {

Layout stack_layout(const std::vector<TiffEntry>& pages) {
  Layout layout = pages.front().layout;
  bool alike = true;
  std::uint64_t size = 0;
  for (std::size_t page = 0; page < pages.size(); ++page) {
    const Layout& other = pages[page].layout;
    if (other.dtype != layout.dtype) {
      refuse("its pages are of mixed types: page 0 is {} and page {} is {}; pick one with --page",
             name(layout.dtype), page, name(other.dtype));
    }
    if (__builtin_add_overflow(size, other.size(), &size)) refuse("its size overflows 64 bits");
    alike = alike && other == layout;
  }
  if (!alike) return {layout.dtype, {size}};
  if (pages.size() > 1) layout.shape.insert(layout.shape.begin(), pages.size());
  return layout;
}

class TiffReader final : public Reader {
 public:
  TiffReader(Source source, TiffStack stack)
      : Reader(stack_layout(stack.pages)),
        source_(std::move(source)),
        pages_(std::move(stack.pages)),
        is_whole_(stack.is_whole) {
    remarks = std::move(stack.remarks);
  }

  [[nodiscard]] std::uint64_t pages() const override { return pages_.size(); }
  [[nodiscard]] const Layout& page_layout(std::uint64_t page) const override {
    return pages_[page].layout;
  }

  void read_page(std::uint64_t page, std::byte* to) const override {
    // A handle for each read lets threads decode pages at once.
    TiffFile file(source_);
    file.open_directory(pages_[page].directory, pages_[page].shift);
    const TiffPage image(file);
    if (image.layout() != pages_[page].layout) refuse("it changed while it was being read");
    image.decode(to, pages_[page].nodata.value.value_or(0));
  }

  [[nodiscard]] Nodata nodata(std::uint64_t page) const override { return pages_[page].nodata; }

  [[nodiscard]] HostArray read_mask(std::uint64_t page) const override {
    TiffFile file(source_);
    file.open_directory(pages_[page].mask, 0);
    const TiffPage image(file);
    const Layout& layout = image.layout();
    if (layout.dtype != DType::u8 ||
        (layout.channels && layout.shape != pages_[page].layout.shape)) {
      refuse("its mask, {}, does not fit its image; --nodata none reads past it", layout.text());
    }
    HostArray mask(layout);
    image.decode(static_cast<std::byte*>(mask.view().data), 0);
    return mask;
  }

  [[nodiscard]] Palette palette(std::uint64_t page) const override {
    TiffFile file(source_);
    file.open_directory(pages_[page].directory, 0);
    return TiffPage(file).palette();
  }

  [[nodiscard]] Metadata metadata() const override {
    Metadata metadata{.palette = palette(0)};
    TiffFile file(source_);
    metadata.endian = file.endian();
    std::set<std::uint64_t> known;
    for (const TiffEntry& page : pages_) {
      if (!known.insert(page.directory).second) {  // The pages of a run share a directory.
        metadata.pages.push_back(colour_tags(metadata.pages.back()));
        continue;
      }
      known.insert(page.mask);
      file.open_directory(page.directory, 0);
      const unsigned bits = TiffPage(file).packed_bits();
      if (!metadata.pages.empty() && bits != metadata.bits)
        refuse("its pages differ in their bits; pick one with --page");
      metadata.bits = bits;
      add_page_tags(file.tags(), metadata);
      if (page.nodata.value)
        metadata.pages.back()[gdal_nodata_tag] = TiffTag::of_text(page.nodata.value->text());
    }
    if (!is_whole_) {
      metadata.lose("its other pages");
      describe_as_plain_stack(metadata);
    }
    for (TiffFile chain(source_); is_whole_ && chain.next_directory();) {
      if (!known.contains(TIFFCurrentDirOffset(chain.get()))) metadata.lose("its smaller images");
    }
    if (std::ranges::any_of(pages_, [](const TiffEntry& page) { return page.mask != 0; }))
      metadata.mask = hidden_pixels();
    return metadata;
  }

 private:
  /// The masks of all pages, as Metadata::mask has them.
  [[nodiscard]] std::shared_ptr<const HostArray> hidden_pixels() const {
    Layout pixels{DType::u8, layout().shape};
    if (layout().channels) pixels.shape.pop_back();
    auto hidden = std::make_shared<HostArray>(pixels);
    const std::uint64_t size = pixels.size() / pages();
    for (std::uint64_t page = 0; page < pages(); ++page) {
      if (pages_[page].mask == 0) continue;
      const HostArray mask = read_mask(page);
      if (mask.layout().size() != size)
        refuse("its mask differs by channel, so it cannot be carried over");
      std::ranges::transform(mask.view().as<std::uint8_t>(),
                             static_cast<std::uint8_t*>(hidden->view().data) + page * size,
                             std::logical_not());
    }
    return hidden;
  }

  Source source_;
  std::vector<TiffEntry> pages_;
  bool is_whole_;
};

}  // namespace

std::unique_ptr<Reader> open_tiff(const Source& source, const ReadOptions& options) {
  return std::make_unique<TiffReader>(source, list_tiff_pages(source, options));
}

}  // namespace yoke::io

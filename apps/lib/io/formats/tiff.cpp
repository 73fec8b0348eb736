// TIFF and BigTIFF, as a stack of pages.
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/tiff_page.hpp"
#include "io/formats/tiff_stack.hpp"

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
  TiffReader(Source source, std::vector<TiffEntry> pages)
      : Reader(stack_layout(pages)), source_(std::move(source)), pages_(std::move(pages)) {}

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
    image.decode(to, pages_[page].nodata.value_or(0));
  }

  [[nodiscard]] Nodata nodata(std::uint64_t page) const override {
    return {pages_[page].nodata, pages_[page].mask != 0};
  }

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

 private:
  Source source_;
  std::vector<TiffEntry> pages_;
};

}  // namespace

std::unique_ptr<Reader> open_tiff(const Source& source, const ReadOptions& options) {
  TiffStack stack = list_tiff_pages(source, options);
  auto reader = std::make_unique<TiffReader>(source, std::move(stack.pages));
  reader->remarks = std::move(stack.remarks);
  return reader;
}

}  // namespace yoke::io

#include "io/formats/palette.hpp"

#include <cstring>
#include <functional>

#include "io/base/message.hpp"

namespace yoke::io {
namespace {

Layout with_channels(Layout layout, const Palette& palette) {
  layout.shape.push_back(palette.channels);
  return {palette.dtype, layout.shape, true};
}

class LookUpReader final : public Reader {
 public:
  /// Each page's palette has the type and the channels of `kind`.
  LookUpReader(std::shared_ptr<const Reader> indices, const Palette& kind,
               std::function<Palette(std::uint64_t page)> palette_of)
      : Reader(indices->layout().shape.size() == 1
                   ? Layout{kind.dtype, {indices->layout().size() * kind.channels}}
                   : with_channels(indices->layout(), kind)),
        indices_(std::move(indices)),
        palette_of_(std::move(palette_of)) {
    for (std::uint64_t page = 0; page < indices_->pages(); ++page) {
      layouts_.push_back(with_channels(indices_->page_layout(page), kind));
    }
    remarks = indices_->remarks;
    remarks.ignored *= kind.channels;
  }

  [[nodiscard]] std::uint64_t pages() const override { return layouts_.size(); }
  [[nodiscard]] const Layout& page_layout(std::uint64_t page) const override {
    return layouts_[page];
  }

  void read_page(std::uint64_t page, std::byte* to) const override {
    static_assert(std::endian::native == std::endian::little, "a u8 is the start of a u16");
    HostArray indices(indices_->page_layout(page));
    auto* const from = static_cast<std::byte*>(indices.view().data);
    indices_->read_page(page, from);
    const Palette palette = palette_of_(page);
    if (palette.dtype != layout().dtype || palette.colours.empty()) {
      refuse("page {} has no palette, or one of another depth; pick a page with --page", page);
    }
    const std::size_t index_size = size_of(indices.layout().dtype);
    const std::size_t size = size_of(palette.dtype);
    for (std::uint64_t at = 0, end = indices.layout().bytes(); at < end; at += index_size) {
      std::uint16_t index = 0;
      std::memcpy(&index, from + at, index_size);
      if (index >= palette.size())
        refuse("it has the index {}, but only {} colours", index, palette.size());
      for (std::uint64_t channel = 0; channel < palette.channels; ++channel, to += size) {
        std::memcpy(to, &palette.colours[index * palette.channels + channel], size);
      }
    }
  }

 private:
  std::shared_ptr<const Reader> indices_;
  std::function<Palette(std::uint64_t page)> palette_of_;
  std::vector<Layout> layouts_;
};

}  // namespace

std::shared_ptr<const Reader> colours_of(const std::shared_ptr<const Reader>& indices) {
  auto reader = std::make_shared<LookUpReader>(
      indices, indices->palette(0), [=](std::uint64_t page) { return indices->palette(page); });
  reader->remarks.notes.emplace_back(
      "it has a palette, whose colours are read in place of the indices");
  return reader;
}

std::shared_ptr<const Reader> for_each_channel(std::shared_ptr<const Reader> flags,
                                               const Reader& colours) {
  Palette both{.channels = colours.page_layout(0).shape.back()};
  both.colours.resize(both.channels, 0);
  both.colours.resize(2 * both.channels, 1);
  auto reader =
      std::make_shared<LookUpReader>(std::move(flags), both, [=](std::uint64_t) { return both; });
  reader->remarks.notes = colours.remarks.notes;
  return reader;
}

}  // namespace yoke::io

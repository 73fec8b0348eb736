// TIFF and BigTIFF, as a stack of pages.
#include <algorithm>
#include <charconv>
#include <string_view>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/reader.hpp"
#include "io/formats/tiff_page.hpp"

namespace yoke::io {
namespace {

/// The same as libtiff's limit on directories.
constexpr std::uint64_t max_pages = std::uint64_t{1} << 20;

struct PageEntry {
  Layout layout;
  std::uint64_t directory = 0;
  std::uint64_t shift = 0;  ///< Of its samples, from where the directory puts them.
};

struct TiffStack {
  std::vector<PageEntry> chosen;
  std::uint64_t pages = 0;
};

/// Whether the directory is a thumbnail, a pyramid level or a mask of another one.
bool is_derived(const TiffFile& file) {
  return (file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
          (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

/// The product of the numbers that follow `key`, up to `end`.
std::uint64_t product_after(std::string_view text, std::string_view key, char end) {
  const std::size_t at = text.find(key);
  if (at == std::string_view::npos) return 1;
  text.remove_prefix(at + key.size());
  text = text.substr(0, text.find(end));
  std::uint64_t product = 1;
  for (const char *next = text.data(), *last = next + text.size(); next != last;) {
    std::uint64_t factor = 1;
    next = std::max(std::from_chars(next, last, factor).ptr, next + 1);
    if (__builtin_mul_overflow(product, factor, &product)) refuse("its size overflows 64 bits");
  }
  return product;
}

/// Some programs write one directory for a whole stack, with each page's samples after the last
/// one's: MetaMorph always, ImageJ past 4 GiB, and tifffile on request. Says how many pages it has.
std::uint64_t run_length(TiffFile& file) {
  constexpr std::uint32_t metamorph_planes = 33629;
  std::uint32_t planes = 0;
  const void* entries = nullptr;
  if (TIFFGetField(file.get(), metamorph_planes, &planes, &entries) != 0) return planes;

  const char* const field = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string_view text = field != nullptr ? field : "";
  if (text.starts_with("ImageJ=")) return product_after(text, "\nimages=", '\n');
  if (text.find(R"("truncated": true)") == std::string_view::npos) return 1;
  return product_after(text, R"("shape": [)", ']') / TiffPage(file).layout().size();
}

TiffStack list_run(TiffFile& file, std::optional<std::uint64_t> wanted) {
  const Layout layout = TiffPage(file).layout();
  TiffStack stack{.chosen = {}, .pages = run_length(file)};
  if (stack.pages > max_pages) refuse("it has over {} pages, the limit", max_pages);
  const bool plain = file.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
  const std::uint64_t held =
      plain ? (file.size() - TIFFGetStrileOffset(file.get(), 0)) / layout.bytes() : 0;
  for (std::uint64_t page = 0; page < stack.pages; ++page) {
    if (wanted.value_or(page) != page) continue;
    if (page != 0 && page >= held) {
      refuse("it describes {} pages in one directory, but is {}; --page 0 reads the first",
             stack.pages, plain ? "truncated" : "compressed");
    }
    stack.chosen.push_back({layout, TIFFCurrentDirOffset(file.get()), page * layout.bytes()});
  }
  return stack;
}

TiffStack list_pages(const Source& source, std::optional<std::uint64_t> wanted) {
  TiffFile file(source);
  TiffStack stack;
  for (std::uint64_t seen = 0; file.next_directory(); ++seen) {
    if (seen == max_pages) refuse("it has over {} pages, the limit", max_pages);
    const bool only_directory = seen == 0 && TIFFLastDirectory(file.get()) != 0;
    if (only_directory && run_length(file) > 1) return list_run(file, wanted);
    if (is_derived(file) && !only_directory) continue;
    const std::uint64_t page = stack.pages++;
    if (wanted.value_or(page) != page) continue;
    stack.chosen.push_back({TiffPage(file).layout(), TIFFCurrentDirOffset(file.get())});
    if (wanted) break;
  }
  return stack;
}

Layout stack_layout(const std::vector<PageEntry>& pages) {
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
  TiffReader(Source source, std::vector<PageEntry> pages)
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
    image.decode(to);
  }

 private:
  Source source_;
  std::vector<PageEntry> pages_;
};

}  // namespace

std::unique_ptr<Reader> open_tiff(const Source& source, const ReadOptions& options) {
  TiffStack stack = list_pages(source, options.page);
  if (stack.pages == 0) refuse("it holds only thumbnails or masks");
  if (stack.chosen.empty()) {
    refuse("it has no --page {}: its pages are 0 to {}", options.page.value_or(0), stack.pages - 1);
  }
  return std::make_unique<TiffReader>(source, std::move(stack.chosen));
}

}  // namespace yoke::io

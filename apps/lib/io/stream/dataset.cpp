// Many files as one long array, of which any stretch can be read.
#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>

#include "io/base/message.hpp"
#include "io/formats/text_values.hpp"
#include "io/stream/page_cache.hpp"
#include "yoke/io.hpp"

namespace yoke::io {

class Dataset::Parts {
 public:
  Parts(std::size_t count, const std::function<InputFile(std::size_t)>& open) {
    if (count == 0) refuse("a dataset needs at least one file");
    for (std::size_t index = 0; index < count; ++index) add(inputs.emplace_back(open(index)));
    const Layout& first = files.front().layout;
    layout = count == 1 ? first : Layout{first.dtype, {bytes_ / size_of(first.dtype)}};
  }

  /// How many of the cache's pages start before byte `offset`.
  [[nodiscard]] std::size_t pages_before(std::uint64_t offset) const {
    const auto beyond = std::ranges::lower_bound(parts_, offset, {}, &Part::begin);
    return beyond != parts_.end() ? beyond->pages_before : cache.size();
  }

  /// It decodes no page from `end_page` on ahead of time.
  void read(std::uint64_t offset, std::span<std::byte> to, std::size_t end_page) {
    const std::size_t size = size_of(layout.dtype);
    if (offset % size != 0 || to.size() % size != 0 || offset + to.size() > bytes_) {
      throw Error("a read of streamed input splits an element, or passes the end");
    }
    while (!to.empty()) {
      const Part& part = *std::ranges::upper_bound(parts_, offset, {}, &Part::end);
      const InputFile& file = inputs[part.file];
      const std::uint64_t within = offset - part.begin;
      const std::uint64_t bytes = std::min<std::uint64_t>(to.size(), part.end - offset);
      const MutableView stretch{to.data(), bytes / size, layout.dtype};
      if (file.has_ranges()) {
        file.read_range(within / size, stretch);
      } else if (bytes == part.end - part.begin) {
        file.read_page(part.page, stretch);
      } else {
        const PageCache::Decoded page = cache.get(part.pages_before, end_page);
        std::memcpy(to.data(), static_cast<const std::byte*>(page->view().data) + within, bytes);
      }
      offset += bytes;
      to = to.subspan(bytes);
    }
  }

  std::vector<InputFile> inputs;
  std::vector<File> files;
  Layout layout;
  PageCache cache;

 private:
  /// A file that is read by range, or else a page of one.
  struct Part {
    std::uint64_t begin = 0;  ///< In bytes of the whole.
    std::uint64_t end = 0;
    std::size_t file = 0;
    std::uint64_t page = 0;
    std::size_t pages_before = 0;  ///< In the cache. If this is one too, it is its index there.
  };

  void add(const InputFile& file) {
    files.push_back({file.path(), file.layout(), file.pages(), file.remarks()});
    if (const File& first = files.front(); file.layout().dtype != first.layout.dtype) {
      refuse("the files are of mixed types: {} holds {}, and {} holds {}", first.path,
             name(first.layout.dtype), file.path(), name(file.layout().dtype));
    }
    if (file.layout().bytes() > std::numeric_limits<std::int64_t>::max() - bytes_) {
      refuse("the files' total size overflows");
    }
    for (std::uint64_t page = 0; page < file.pages(); ++page) {
      const Layout& image = file.page_layout(page);
      const std::uint64_t channels = image.channels ? image.shape.back() : 1;
      files.back().channels = page == 0 || channels == files.back().channels ? channels : 0;
      files.back().page_sizes.push_back(image.size());
      const std::uint64_t end = bytes_ + image.bytes();
      parts_.push_back({bytes_, end, files.size() - 1, page, cache.size()});
      bytes_ = end;
      if (!file.has_ranges()) cache.add({file, page});
    }
  }

  std::vector<Part> parts_;
  std::uint64_t bytes_ = 0;
};

Dataset::Dataset(const std::vector<std::string>& paths, const ReadOptions& options) {
  const auto kept = std::make_shared<KeptValues>(options.keep_bytes);
  parts_ = std::make_shared<Parts>(
      paths.size(), [&](std::size_t index) { return InputFile(paths[index], options, kept); });
}

std::optional<Dataset> Dataset::other_column(std::size_t index) const {
  std::vector<InputFile> columns;
  for (const InputFile& file : parts_->inputs) {
    const std::optional<InputFile> own = file.other_column(index);
    if (!own) return std::nullopt;
    columns.push_back(*own);
  }
  Dataset column = *this;
  column.parts_ =
      std::make_shared<Parts>(columns.size(), [&](std::size_t at) { return columns[at]; });
  return column;
}

Dataset Dataset::validity(const std::optional<Scalar>& nodata) const {
  Dataset flags = *this;
  flags.parts_ = std::make_shared<Parts>(
      files().size(), [&](std::size_t index) { return parts_->inputs[index].validity(nodata); });
  return flags;
}

std::shared_ptr<const Metadata> Dataset::metadata() const {
  return std::make_shared<Metadata>(parts_->inputs.front().metadata());
}

std::span<const Dataset::File> Dataset::files() const { return parts_->files; }

const Layout& Dataset::layout() const { return parts_->layout; }

void Dataset::load(MutableView to) const {
  if (to.on_device || to.dtype != layout().dtype || to.size < layout().size()) {
    refuse("{}: loading needs host memory for {} {} elements", files().front().path,
           layout().size(), name(layout().dtype));
  }
  if (to.array != nullptr) detail::view_on_host(to.bytes(), true);
  std::uint64_t first = 0;
  for (const InputFile& file : parts_->inputs) {
    file.read_into(slice(to, first, file.layout().size()));
    first += file.layout().size();
  }
}

View Dataset::view() const { return {nullptr, layout().size(), layout().dtype}; }

InputReader Dataset::reader(Range elements) const {
  if (elements.begin > elements.end || elements.end > layout().size()) {
    refuse("{}: elements {} to {} are not among the {} that there are", files().front().path,
           elements.begin, elements.end, layout().size());
  }
  const std::size_t size = size_of(layout().dtype);
  return [parts = parts_, start = elements.begin * size,
          end_page = parts_->pages_before(elements.end * size)](std::uint64_t offset,
                                                                std::span<std::byte> to) {
    parts->read(start + offset, to, end_page);
  };
}

void Dataset::release_pages() const { parts_->cache.clear(); }

}  // namespace yoke::io

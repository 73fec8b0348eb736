#include "io/stream/joined_files.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace yoke::io {

JoinedFiles::JoinedFiles(std::vector<InputFile> files)
    : files_(std::move(files)), cache_(divide()) {}

std::vector<Page> JoinedFiles::divide() {
  std::vector<Page> pages;
  std::uint64_t end = 0;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const InputFile& file = files_[index];
    for (std::uint64_t number = 0; number < file.pages(); ++number) {
      Part part{.begin = end, .file = index, .pages_before = pages.size()};
      if (__builtin_add_overflow(end, file.page_layout(number).bytes(), &end)) {
        throw InvalidArgument("the files' total size overflows");
      }
      part.end = end;
      if (!file.has_ranges()) pages.push_back({file, number});
      parts_.push_back(part);
    }
  }
  const DType dtype = files_.front().layout().dtype;
  view_ = {nullptr, end / size_of(dtype), dtype};
  return pages;
}

InputReader JoinedFiles::reader(Range elements) {
  const std::size_t size = size_of(view_.dtype);
  const auto beyond = std::ranges::lower_bound(parts_, elements.end * size, {}, &Part::begin);
  const std::size_t end_page = beyond != parts_.end() ? beyond->pages_before : cache_.size();
  return [this, start = elements.begin * size, end_page](
             std::uint64_t offset, std::span<std::byte> to) { read(start + offset, to, end_page); };
}

void JoinedFiles::read(std::uint64_t offset, std::span<std::byte> to, std::size_t end_page) {
  const std::size_t size = size_of(view_.dtype);
  if (offset % size != 0 || to.size() % size != 0 || offset + to.size() > view_.bytes().size) {
    throw Error("a read of streamed input splits an element, or passes the end");
  }
  while (!to.empty()) {
    const Part& part = *std::ranges::upper_bound(parts_, offset, {}, &Part::end);
    const std::uint64_t within = offset - part.begin;
    const std::uint64_t bytes = std::min<std::uint64_t>(to.size(), part.end - offset);
    if (!files_[part.file].has_ranges()) {
      const PageCache::Decoded page = cache_.get(part.pages_before, end_page);
      std::memcpy(to.data(), static_cast<const std::byte*>(page->view().data) + within, bytes);
    } else {
      files_[part.file].read_range(within / size, {to.data(), bytes / size, view_.dtype});
    }
    offset += bytes;
    to = to.subspan(bytes);
  }
}

}  // namespace yoke::io

#include "sdk/data/storage.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

namespace yoke::cli {
namespace {

std::span<std::byte> as_raw(MutableView view) {
  return {static_cast<std::byte*>(view.data), view.bytes().size};
}

// Huge pages are filled and read faster, but waste memory on an array that is not much larger.
constexpr std::size_t huge_pages_from = std::size_t{4} << 20;

void prefer_huge_pages(std::span<std::byte> bytes) {
  if (bytes.size() < huge_pages_from) return;
  void* start = bytes.data();
  std::size_t size = bytes.size();
  std::align(static_cast<std::size_t>(sysconf(_SC_PAGESIZE)), 1, start, size);
  madvise(start, size, MADV_HUGEPAGE);  // Only a hint: small pages work too.
}

}  // namespace

Storage::Storage(Runtime& runtime, Memory memory, DType dtype, std::uint64_t size) {
  const io::Layout layout{dtype, {size}};
  io::require_memory(layout.bytes(), "an array of " + layout.text());
  if (memory == Memory::pinned) {
    pinned_ = Buffer<std::byte>(runtime, layout.bytes());
    host_ = {pinned_.data(), size, dtype};
  } else {
    host_ = pageable_.emplace(layout).view();
    prefer_huge_pages(as_raw(host_));
  }
  view_ = host_;
  if (memory == Memory::device) {
    view_ = {device_.emplace(runtime, layout.bytes()).data(), size, dtype, true};
  }
}

void Storage::upload() {
  if (device_) device_->upload(as_raw(host_));
}

void Storage::download() {
  if (device_) device_->download(as_raw(host_));
}

void Storage::clear_from(std::uint64_t first) {
  const std::span<std::byte> rest = as_raw(host_).subspan(first * size_of(host_.dtype));
  if (!rest.empty()) std::memset(rest.data(), 0, rest.size());
}

void Storage::assign(View values) {
  std::copy_n(static_cast<const std::byte*>(values.data), values.bytes().size,
              as_raw(host_).data());
  clear_from(values.size);
  upload();
}

}  // namespace yoke::cli

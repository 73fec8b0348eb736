#include "cli/storage.hpp"

#include <algorithm>
#include <span>

namespace yoke::cli {
namespace {

std::span<std::byte> as_raw(MutableView view) {
  return {static_cast<std::byte*>(view.data), view.bytes().size};
}

}  // namespace

Storage::Storage(Runtime& runtime, Memory memory, DType dtype, std::uint64_t size) {
  const formats::Layout layout{dtype, {size}};
  formats::require_memory(layout.bytes(), "an array of " + layout.text());
  if (memory == Memory::pinned) {
    pinned_ = Buffer<std::byte>(runtime, layout.bytes());
    host_ = {pinned_.data(), size, dtype};
  } else {
    host_ = pageable_.emplace(layout).view();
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

void Storage::assign(View values) {
  const std::span<std::byte> to = as_raw(host_);
  const auto rest =
      std::copy_n(static_cast<const std::byte*>(values.data), values.bytes().size, to.begin());
  std::fill(rest, to.end(), std::byte{});
  upload();
}

}  // namespace yoke::cli

// An array with a type and a shape, as files hold them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <type_traits>

#include "yoke/io.hpp"

namespace yoke::io {

/// `count` elements of `view`, from `first` on.
template <class Void>
BasicView<Void> slice(BasicView<Void> view, std::uint64_t first, std::uint64_t count) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return {static_cast<Byte*>(view.data) + first * size_of(view.dtype), count, view.dtype,
          view.on_device};
}

/// How much of a machine's `memory` and `swap` this process's cgroups let it use. /proc and /sys
/// are looked for under `root`.
std::uint64_t memory_limit(std::uint64_t memory, std::uint64_t swap,
                           const std::filesystem::path& root);

/// Throws InvalidArgument, naming `what`, if `bytes` is more than this process can have: the
/// machine's memory and swap, or a lower limit on the process or its container.
void require_memory(std::uint64_t bytes, const std::string& what);

/// Owns its elements, in pageable memory. They start as zeros.
class HostArray {
 public:
  /// Throws InvalidArgument if they do not fit in memory.
  explicit HostArray(Layout layout);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] View view() const { return {data_.get(), layout_.size(), layout_.dtype}; }
  [[nodiscard]] MutableView view() { return {data_.get(), layout_.size(), layout_.dtype}; }
  operator View() const { return view(); }   // NOLINT(*-explicit-*)
  operator MutableView() { return view(); }  // NOLINT(*-explicit-*)

 private:
  struct Free {
    void operator()(void* data) const;
  };

  Layout layout_;
  std::unique_ptr<void, Free> data_;
};

}  // namespace yoke::io

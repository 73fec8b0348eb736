// An array with a type and a shape, as files hold them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "yoke/view.hpp"

namespace yoke::io {

/// What an array holds. In memory its elements are in C order, native byte order, and aligned.
struct Layout {
  DType dtype = DType::u8;
  std::vector<std::uint64_t> shape{};  ///< Empty for a single value.
  bool channels = false;               ///< The last axis is the colour channels of a pixel.

  /// In elements, and in bytes. Both throw InvalidArgument if the count overflows.
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint64_t bytes() const;
  /// Such as "512x512 u8".
  [[nodiscard]] std::string text() const;

  bool operator==(const Layout&) const = default;
};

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

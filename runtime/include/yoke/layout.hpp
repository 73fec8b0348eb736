// The type and the shape of an array.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "yoke/dtype.hpp"

namespace yoke {

namespace io {
/// What a file holds beside its samples, such as a header, a palette or a georeference. Only
/// yoke::io looks inside.
struct Metadata;
}  // namespace io

/// In memory the elements are row-major, in native byte order, and aligned.
struct Layout {
  DType dtype = DType::u8;
  std::vector<std::uint64_t> shape{};  ///< Empty for a single value.
  bool channels = false;               ///< The last axis is the colour channels of a pixel.
  bool half = false;                   ///< Of a command's input: its files hold f16, read as f32.
  /// Of a command's input, if that is one file and the result is to be written.
  std::shared_ptr<const io::Metadata> metadata{};

  /// In elements, and in bytes. Both throw InvalidArgument if the count overflows.
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint64_t bytes() const;
  /// Such as "512x512 u8".
  [[nodiscard]] std::string text() const;

  bool operator==(const Layout&) const = default;
};

}  // namespace yoke

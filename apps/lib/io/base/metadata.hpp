// What a file holds beside its samples, on its way to a file that is made from them.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/base/array.hpp"

namespace yoke::io {

struct Palette {
  DType dtype = DType::u8;  ///< Or u16.
  std::uint64_t channels = 3;
  std::vector<std::uint16_t> colours{};  ///< The channels of each in turn.

  [[nodiscard]] std::uint64_t size() const { return colours.size() / channels; }
};

struct PngChunk {
  std::string name;
  std::string data;
};

/// The value of a TIFF's field, in the byte order of its file.
struct TiffTag {
  std::uint16_t type = 0;
  std::uint64_t count = 0;
  std::string bytes{};

  static TiffTag of_text(const std::string& text);
  /// T is std::uint16_t, std::uint32_t, std::uint64_t or double.
  template <class T>
  static TiffTag of(const std::vector<T>& values, std::endian order);

  [[nodiscard]] std::string text() const { return bytes.substr(0, bytes.find('\0')); }
  /// Empty unless it holds integers or doubles.
  [[nodiscard]] std::vector<double> numbers(std::endian order) const;
};

using TiffTags = std::map<std::uint16_t, TiffTag>;

struct Metadata {
  Format format = Format::raw;
  std::string path{};
  std::vector<std::string> lost{};  ///< What no output can have, such as "its other pages".

  // Of an image.
  bool has_channels = false;
  unsigned bits = 0;  ///< Those of a sample, if they do not fill its type.
  Palette palette{};
  std::vector<PngChunk> chunks{};
  std::endian endian = std::endian::little;
  std::vector<TiffTags> pages{};
  /// A u8 for each pixel, which is 1 where the pixel is not data.
  std::shared_ptr<const HostArray> mask{};

  /// A line above a table's data: some text, and then a name for each column if it is a header.
  struct Heading {
    std::string lead{};
    std::vector<std::string> names{};
  };
  struct Table {
    std::vector<Heading> headings{};
    std::vector<bool> whole{};             ///< For each column: it has only whole numbers.
    std::optional<std::string> missing{};  ///< How it writes the missing value that NaN stands for.
    bool semicolons = false;               ///< With those, it has decimal commas.
  } table{};

  void lose(const std::string& what);
};

inline bool png_holds_bits(const Metadata& metadata) {
  return metadata.bits == 1 || metadata.bits == 2 || metadata.bits == 4;
}

/// The low `size` bytes of `value`.
std::string number_as_bytes(std::uint64_t value, std::size_t size, std::endian order);
std::uint64_t number_in(std::string_view bytes, std::endian order);

}  // namespace yoke::io

// Reads .npy, PGM, PNG, TIFF, text, raw and .iml files. docs/formats.md has the rules.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/base/array.hpp"

namespace yoke::io {

class Reader;

enum class Format : std::uint8_t { npy, pgm, png, tiff, text, raw, iml };

/// "npy" to "iml", and back. parse_format throws InvalidArgument with the list of names.
std::string_view name(Format format);
Format parse_format(std::string_view text);

/// Set only what the user gave: an option that the file's format has no use for is refused.
/// Messages call each by its flag, such as --skip-rows.
struct ReadOptions {
  std::optional<Format> format{};  ///< By default, found from the content, then the extension.
  /// Raw files need it, text is converted to it, and any other file must already hold it.
  std::optional<DType> dtype{};

  // Raw files. By default: little-endian, one axis, from the first byte to the last.
  std::optional<std::endian> endian{};
  std::optional<std::uint64_t> offset{};  ///< In bytes.
  std::optional<std::uint64_t> size{};    ///< In elements.
  std::optional<std::uint64_t> rows{};    ///< Either of these two follows from the other.
  std::optional<std::uint64_t> cols{};

  std::optional<std::uint64_t> page{};  ///< Read only this page of a TIFF stack, from 0.

  // Text, where the file leaves it open.
  std::optional<char> decimal{};             ///< '.' or ','.
  std::optional<std::uint64_t> skip_rows{};  ///< The rows above the first row of numbers.
};

/// A file whose header has been read and checked, so that the caller can choose the memory.
/// Bad input throws InvalidArgument with a message that starts with the path.
/// A read fills the start of `to`, which is host memory of layout().dtype. It can be repeated, and
/// called from several threads at once.
class InputFile {
 public:
  explicit InputFile(const std::string& path, const ReadOptions& options = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Format format() const { return format_; }
  /// An image is rows x columns, then channels if it has several. A stack has its pages as a first
  /// axis, or is one long axis if they differ in size. It may be larger than memory.
  [[nodiscard]] const Layout& layout() const;

  /// Needs only a few MiB beyond `to`, or one strip or tile of a TIFF.
  void read_into(MutableView to) const;
  [[nodiscard]] HostArray read() const;

  /// 1, except for a TIFF stack that was opened with no ReadOptions::page.
  [[nodiscard]] std::uint64_t pages() const;
  [[nodiscard]] const Layout& page_layout(std::uint64_t page) const;
  void read_page(std::uint64_t page, MutableView to) const;

  /// Whether read_range works: .npy, raw, .iml and binary PGM.
  [[nodiscard]] bool has_ranges() const;
  /// Reads `to.size` elements from element `first` on, in the order of the file. That is the order
  /// of read_into except in a Fortran-order .npy.
  void read_range(std::uint64_t first, MutableView to) const;

 private:
  std::string path_;
  Format format_ = Format::raw;
  std::shared_ptr<const Reader> reader_;
};

}  // namespace yoke::io

// One file of any format.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "io/base/metadata.hpp"

namespace yoke::io {

class KeptValues;
class Reader;

/// Those of ReadOptions::other_columns that a file has, by their places in that list.
using OtherColumns = std::map<std::size_t, std::shared_ptr<const Reader>>;

/// "npy" to "iml", and back. parse_format throws InvalidArgument with the list of names.
std::string_view name(Format format);
Format parse_format(std::string_view text);

/// A file whose header has been read and checked, so that the caller can choose the memory.
/// Bad input throws InvalidArgument with a message that starts with the path.
/// A read fills the start of `to`, which is host memory of layout().dtype. It can be repeated, and
/// called from several threads at once.
class InputFile {
 public:
  /// Files that are given one `kept` share ReadOptions::keep_bytes.
  explicit InputFile(const std::string& path, const ReadOptions& options = {},
                     std::shared_ptr<KeptValues> kept = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] const Layout& layout() const;
  [[nodiscard]] const Remarks& remarks() const;

  [[nodiscard]] Metadata metadata() const;
  /// Whether a table has a number with more digits than its type holds. It reads the whole file.
  [[nodiscard]] bool rounds() const;

  /// Needs only a few MiB beyond `to`, or one strip or tile of a TIFF.
  void read_into(MutableView to) const;
  [[nodiscard]] HostArray read() const;

  /// See Dataset::validity.
  [[nodiscard]] InputFile validity(const std::optional<Scalar>& nodata) const;
  /// See Dataset::other_column.
  [[nodiscard]] std::optional<InputFile> other_column(std::size_t index) const;

  /// 1, except for a TIFF stack, and a large file whose nodata is left out.
  [[nodiscard]] std::uint64_t pages() const;
  [[nodiscard]] const Layout& page_layout(std::uint64_t page) const;
  void read_page(std::uint64_t page, MutableView to) const;

  /// Whether read_range works: .npy, raw, .iml and binary PGM, unless ReadOptions::c_order rules it
  /// out.
  [[nodiscard]] bool has_ranges() const;
  /// Reads `to.size` elements from element `first` on, in the order of the file. That is the order
  /// of read_into except in a Fortran-order .npy.
  void read_range(std::uint64_t first, MutableView to) const;

 private:
  std::string path_;
  Format format_ = Format::raw;
  std::shared_ptr<const Reader> reader_;
  std::shared_ptr<const Reader> indices_;  ///< Set where `reader_` gives a palette's colours.
  OtherColumns other_columns_;
};

}  // namespace yoke::io

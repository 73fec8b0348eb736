// Reads .npy, PGM, PNG, TIFF, text, raw and .iml files. docs/formats.md has the rules.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "yoke/layout.hpp"
#include "yoke/options.hpp"
#include "yoke/pad.hpp"
#include "yoke/range.hpp"
#include "yoke/scalar.hpp"
#include "yoke/view.hpp"

namespace yoke::io {

using yoke::Layout;

enum class Format : std::uint8_t { npy, pgm, png, tiff, text, raw, iml };

/// A column of a table that is read as an array of its own.
struct Column {
  std::string name;              ///< In the header, or a number from 1.
  std::optional<DType> dtype{};  ///< By default i64 or f64, as its own cells need.
};

/// Set only what is needed: an option that the file's format has no use for is refused.
/// Messages call each by its flag on the command line, such as --skip-rows.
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
  /// The columns to read, each a header's name or a number from 1. By default all but an index.
  std::vector<std::string> columns{};

  /// Pool the pages of a TIFF even where they look like the levels of a pyramid.
  bool all_pages = false;

  /// Leave out the samples that are `nodata`, and those that the file marks by a value or a
  /// mask. A file that has any is then one long axis, and opening it reads all of it.
  bool skip_nodata = false;
  /// The caller leaves them out itself, by Dataset::validity. Without this or `skip_nodata`, a
  /// table's missing values are NaN.
  bool masked = false;
  std::optional<Scalar> nodata{};

  /// Stream even a Fortran-order .npy in C order. Such a file is then held in memory.
  bool c_order = false;
  /// Read the colours of an image that has a palette, and not its indices.
  bool colours = false;

  /// For Dataset::other_column. They are parsed in the same pass, and are not among the default
  /// `columns`.
  std::vector<Column> other_columns{};
  unsigned threads = 0;  ///< Those that parse text; by default one for each core.
  /// Opening a table parses it. The values are kept if those of all the files take no more than
  /// this, at 9 bytes each. Otherwise each read parses them again.
  std::uint64_t keep_bytes = std::uint64_t{1} << 28;
};

/// What else was found as a file was opened.
struct Remarks {
  std::vector<std::string>
      notes{};                    ///< Choices that were made for the user, who should hear of them.
  std::string declared_nodata{};  ///< Such as "the nodata value -9999" or "a mask".
  std::uint64_t ignored = 0;      ///< The samples that ReadOptions::skip_nodata left out.
  bool half = false;              ///< Its f32 samples are stored as f16.
  bool indexed = false;           ///< It has a palette.
  /// Where the channels are pages, as in a hyperstack: the channel of each page, from 0. It is -1
  /// for a page that the file's description does not place.
  std::vector<std::int64_t> page_channels{};
};

/// The metadata of an array, once it has been padded or unpadded by `options.axes`.
std::shared_ptr<const Metadata> padded(const Metadata& metadata, const PadOptions& options,
                                       PadDirection direction);

/// One file or many as a single array, which may be larger than memory.
/// Bad input throws InvalidArgument with a message that starts with the path.
/// Copies share the open files, and any number of threads may read at once.
class Dataset {
 public:
  struct File {
    std::string path;
    /// An image is rows x columns, then channels if it has several. A stack has its pages as a
    /// first axis, or is one long axis if they differ in size.
    Layout layout;
    std::uint64_t pages = 1;
    Remarks remarks{};
    std::vector<std::uint64_t> page_sizes{};  ///< In elements.
    std::uint64_t channels = 1;  ///< Those of each pixel; 0 if the pages differ in that.
  };

  /// Opens the files, of which there must be at least one, all of one element type. "-" is the
  /// standard input.
  explicit Dataset(const std::vector<std::string>& paths, const ReadOptions& options = {});

  [[nodiscard]] std::span<const File> files() const;
  /// That of the file, or one long axis if there are several.
  [[nodiscard]] const Layout& layout() const;

  /// Fills the start of `to`, which is host memory of the right type, with each file in C order.
  void load(MutableView to) const;

  /// A u8 for each sample, which is 0 where it is `nodata` or the file marks it.
  /// Unlike ReadOptions::skip_nodata, it leaves each sample in its place. It reads all of a file
  /// that may have any, for Remarks::ignored.
  [[nodiscard]] Dataset validity(const std::optional<Scalar>& nodata = {}) const;

  /// One of ReadOptions::other_columns, with an element for each row of the tables. Its missing
  /// values keep their places. None unless every file is a table that has that column.
  [[nodiscard]] std::optional<Dataset> other_column(std::size_t index) const;

  /// What the first file holds beside its samples.
  [[nodiscard]] std::shared_ptr<const Metadata> metadata() const;

  // To stream, give a workload view(), and its run reader(). The elements come in the order that
  // they are stored, which is C order except in a Fortran-order .npy; see ReadOptions::c_order.

  /// The type and the size, with null data.
  [[nodiscard]] View view() const;
  /// For RunOptions::read_input. It keeps the files open, and holds some decoded pages.
  [[nodiscard]] InputReader reader() const { return reader({0, layout().size()}); }
  /// The same for a piece, with offset 0 at the first of `elements`.
  [[nodiscard]] InputReader reader(Range elements) const;
  /// Frees the decoded pages, so that the next pass decodes them anew.
  void release_pages() const;

 private:
  class Parts;
  std::shared_ptr<Parts> parts_;
};

/// `count` elements of `view`, from `first` on.
template <class Void>
BasicView<Void> slice(BasicView<Void> view, std::uint64_t first, std::uint64_t count) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return {static_cast<Byte*>(view.data) + first * size_of(view.dtype), count, view.dtype,
          view.on_device};
}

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

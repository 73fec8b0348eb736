// One image of a TIFF: the directory that a TiffFile is on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "io/base/array.hpp"
#include "io/formats/tiff_file.hpp"

namespace yoke::io {

class TiffPage {
 public:
  /// Throws InvalidArgument if the image is of an unsupported kind, or cannot fit in the file.
  explicit TiffPage(TiffFile& file);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] bool is_half() const { return layout_.dtype == DType::f32 && bits_ == 16; }
  /// Those of a sample, if they do not fill its integer type; or else 0.
  [[nodiscard]] unsigned packed_bits() const {
    return bits_ == size_of(layout_.dtype) * 8 || is_half() ? 0 : static_cast<unsigned>(bits_);
  }
  [[nodiscard]] Palette palette() const;
  /// A sparse file leaves out the strips or tiles that hold nothing.
  [[nodiscard]] std::uint64_t unwritten_blocks() const;
  /// Those are filled with `blank`, or with 0 if a sample cannot hold it.
  void decode(std::byte* to, Scalar blank) const;

 private:
  /// The part of the image that a strip or tile covers.
  struct Patch {
    std::uint64_t top, left, rows, cols, plane;
  };

  void set_up_colour() const;
  void find_predictor();
  void check_fits_file() const;
  [[nodiscard]] bool is_unwritten(std::uint32_t index) const;
  void undo_differences(std::byte* block, std::uint64_t rows) const;
  [[nodiscard]] std::uint64_t blocks() const;
  [[nodiscard]] Patch block(std::uint64_t index) const;
  void unpack_row(const std::byte* from, std::uint64_t samples, std::byte* to) const;

  TiffFile* file_;
  std::uint64_t rows_, cols_, channels_, bits_;
  std::uint64_t planes_;  ///< 1, or one for each channel if they are stored apart.
  bool tiled_;
  std::uint64_t block_rows_, block_cols_;
  std::uint64_t block_row_bytes_ = 0;
  bool differenced_ = false;  ///< By a predictor that libtiff does not undo.
  Layout layout_;
};

}  // namespace yoke::io

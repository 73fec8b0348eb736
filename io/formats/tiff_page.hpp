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
  void decode(std::byte* to) const;

 private:
  /// The part of the image that a strip or tile covers.
  struct Block {
    std::uint64_t top, left, rows, cols, plane;
  };

  void set_up_colour() const;
  void check_fits_file() const;
  [[nodiscard]] std::uint64_t blocks() const;
  [[nodiscard]] Block block(std::uint64_t index) const;
  void unpack_row(const std::byte* from, std::uint64_t samples, std::byte* to) const;

  TiffFile* file_;
  std::uint64_t rows_, cols_, channels_, bits_;
  std::uint64_t planes_;  ///< 1, or one for each channel if they are stored apart.
  bool tiled_;
  std::uint64_t block_rows_, block_cols_;
  std::uint64_t block_row_bytes_ = 0;
  Layout layout_;
};

}  // namespace yoke::io

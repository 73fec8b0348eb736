// Cuts the plain rows that make up nearly all of a large table, 64 bytes at a time.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/formats/text_rows.hpp"

namespace yoke::io {

/// Rows of one width, on consecutive lines. None has a '#', a line end within quotes, or a quote
/// that is not around a cell. RowCutter would give the same rows and cells, more slowly.
class PlainRows {
 public:
  /// Takes some of those that `text` starts with, and gives their bytes.
  std::size_t cut(std::string_view text, char separator, std::size_t width);

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const {
    const std::uint32_t* const end = &ends_[row * width_ + column];
    const std::uint32_t start = column == 0 ? starts_[row] : end[-1] + 1;
    const std::string_view cell(text_.data() + start, *end - start);
    return is_bare(cell) ? cell : unquoted(cell);
  }

 private:
  bool add_row(std::size_t line_end, std::size_t cells);

  std::string_view text_;
  std::size_t width_ = 0;
  std::vector<std::uint32_t> starts_;  ///< Of each row, and of what follows the last.
  std::vector<std::uint32_t> ends_;    ///< Of each cell. It has room to spare.
};

}  // namespace yoke::io

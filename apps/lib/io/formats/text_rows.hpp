// Cuts text, with any line ends, into rows and cells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/source.hpp"

namespace yoke::io {

struct TextRow {
  std::uint64_t number = 0;           ///< Of the line that it starts on, from 1.
  std::string text;                   ///< It spans lines where a quoted cell does.
  std::vector<std::string> comments;  ///< The last few since the row before, without their '#'.
  std::uint64_t empty_above = 0;      ///< The lines of bare separators since the row before.
};

using Cells = std::vector<std::string_view>;

/// Gives the rows that hold something: not comments, blank lines or bare separators. A comment
/// after a row's numbers is cut off.
class RowReader {
 public:
  RowReader(const Source& source, std::uint64_t first_line);

  /// False at the end of the file.
  bool next(TextRow& row);

  std::uint64_t comments = 0;  ///< How many it has passed, of both kinds.

 private:
  bool append_line(std::string& text);
  bool has_more();

  Source source_;
  std::uint64_t first_line_;
  std::uint64_t lines_ = 0;
  std::uint64_t offset_ = 0;
  std::string block_;
  std::size_t used_ = 0;
};

/// Replaces `cells` with those of `text`, without their quotes and the spaces around them.
/// A `separator` of ' ' is any run of spaces and tabs.
void split_cells(std::string_view text, char separator, Cells& cells);

inline Cells cells_of(std::string_view text, char separator) {
  Cells cells;
  split_cells(text, separator, cells);
  return cells;
}

/// One past the last cell that is not empty.
std::size_t filled_width(const Cells& cells);

}  // namespace yoke::io

// Cuts text, in any common encoding and with any line ends, into rows and cells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/source.hpp"

namespace yoke::io {

/// UTF-16 or UTF-32, or else bytes that are passed on as they are.
class Encoding {
 public:
  /// From the first bytes of a file.
  explicit Encoding(std::string_view head);

  /// Drops a partial unit at the end. Takes each half of a surrogate pair alone: no number has one.
  [[nodiscard]] std::string to_utf8(std::string bytes) const;

 private:
  std::size_t unit_ = 1;
  bool big_endian_ = false;
};

struct Row {
  std::uint64_t number = 0;  ///< Of the line that it starts on, from 1.
  std::string text;          ///< It spans lines where a quoted cell does.
};

/// Gives the rows that hold something: not comments, blank lines or bare separators.
class RowReader {
 public:
  RowReader(const Source& source, std::uint64_t first_line);

  /// False at the end of the file.
  bool next(Row& row);

 private:
  bool append_line(std::string& text);
  bool has_more();

  Source source_;
  Encoding encoding_;
  std::uint64_t first_line_;
  std::uint64_t lines_ = 0;
  std::uint64_t offset_ = 0;
  std::string block_;
  std::size_t used_ = 0;
};

/// Replaces `cells` with those of `text`, without their quotes and the spaces around them.
/// A `separator` of ' ' is any run of spaces and tabs.
void split_cells(std::string_view text, char separator, std::vector<std::string_view>& cells);

/// Whether a cell stands for a value that is missing, such as N/A or #DIV/0!.
bool marks_missing_value(std::string_view cell);

}  // namespace yoke::io

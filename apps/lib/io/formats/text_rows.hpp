// Cuts text, with any line ends, into rows and cells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/formats/text_chunks.hpp"

namespace yoke::io {

struct TextRow {
  std::uint64_t number = 0;           ///< Of the line that it starts on, from 1.
  std::string text;                   ///< It spans lines where a quoted cell does.
  std::vector<std::string> comments;  ///< The last few since the row before, without their '#'.
  std::uint64_t empty_above = 0;      ///< The lines of bare separators since the row before.
};

using Cells = std::vector<std::string_view>;

/// A cell without its quotes and the spaces around it.
std::string_view unquoted(std::string_view cell);

/// Whether it has no padding and no quotes, as nearly every cell does.
inline bool is_bare(std::string_view text) {
  const auto is_visible = [](char c) { return c > '"' && c <= '~'; };
  return text.empty() || (is_visible(text.front()) && is_visible(text.back()));
}

/// Whether it divides cells in some dialect. A quote opens only after one, or at a line's start.
inline bool is_separator(char c) {
  return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '|';
}

/// Whether it has nothing but separators and padding.
bool is_empty_row(std::string_view text);

/// The opposite, with a short cut.
inline bool holds_something(std::string_view text) {
  return (!text.empty() && text[0] > ' ' && text[0] <= 'z' && text[0] != ',' && text[0] != ';') ||
         !is_empty_row(text);
}

/// Where the next line starts, given where one ends.
inline std::size_t after_line_end(std::string_view text, std::size_t at) {
  return at + (at + 1 < text.size() && text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1);
}

/// What has been read of a row. At the end of a chunk, it is what the next one needs to know.
struct RowSoFar {
  TextRow row;                  ///< It has its text only if that spans lines.
  std::uint64_t tabs_only = 0;  ///< Such lines above are blank, unless tabs divide the cells.
  bool in_quotes = false;

  [[nodiscard]] bool is_empty() const {
    return !in_quotes && row.comments.empty() && row.empty_above == 0 && tabs_only == 0;
  }
  /// At the end of the file.
  void require_closed() const;
};

/// Gives the rows of a chunk that hold something: not comments, blank lines or bare separators. A
/// comment after a row's numbers is cut off.
class RowCutter {
 public:
  /// It passes over the lines before `first_line`.
  RowCutter(const TextChunk& chunk, std::uint64_t first_line, RowSoFar before);

  /// False at the end of the chunk.
  bool next();

  [[nodiscard]] std::string_view text() const { return text_; }

  /// What follows the row that was just given.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  /// Moves on over rows of rest() that the caller has cut itself, and gives the line of the first.
  std::uint64_t pass(std::size_t bytes, std::uint64_t lines) {
    rest_.remove_prefix(bytes);
    return std::exchange(line_, line_ + lines) + 1;
  }

  RowSoFar so_far;
  std::uint64_t comments = 0;  ///< How many it has passed, of both kinds.

 private:
  bool complete_row();
  bool count_if_empty();

  std::string_view rest_;
  std::uint64_t line_;
  std::uint64_t first_line_;
  bool gave_row_ = false;
  std::string_view text_;
};

/// The same for a whole file, in order.
class RowReader {
 public:
  RowReader(const Source& source, std::uint64_t first_line);
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader() = default;

  /// False at the end of the file.
  bool next(TextRow& row);

  /// How many it has passed, of both kinds.
  [[nodiscard]] std::uint64_t comments() const { return comments_ + cutter_.comments; }

 private:
  TextChunks chunks_;
  std::uint64_t first_line_;
  TextChunk chunk_;
  RowCutter cutter_;
  std::uint64_t comments_ = 0;
};

/// Replaces `cells` with those of one row, without their quotes and the spaces around them.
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

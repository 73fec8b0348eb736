#include "io/formats/text_rows.hpp"

#include <algorithm>
#include <array>

#include "io/base/message.hpp"
#include "io/formats/text_encoding.hpp"
#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

/// Ten million numbers fit in a row, and a binary file that is named as text stops early.
constexpr std::size_t max_row_bytes = std::size_t{1} << 28;

/// No-break space, byte-order mark, and the end-of-file mark of DOS.
constexpr std::array<std::string_view, 5> paddings{" ", "\t", "\xc2\xa0", "\xef\xbb\xbf", "\x1a"};

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_separator(char c) { return is_blank(c) || c == ',' || c == ';' || c == '|'; }

std::string_view trimmed(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  for (std::size_t before = 0; before != text.size() && !text.empty();) {
    if (is_visible(text.front()) && is_visible(text.back())) break;
    before = text.size();
    for (const std::string_view padding : paddings) {
      if (text.starts_with(padding)) text.remove_prefix(padding.size());
      if (text.ends_with(padding)) text.remove_suffix(padding.size());
    }
  }
  return text;
}

/// Whether a quoted cell is open at the end of `line`. A quote opens only at the start of a cell,
/// so that 5" in a title is text.
bool ends_in_quotes(std::string_view line, bool open) {
  for (std::size_t at = line.find('"'); at != std::string_view::npos; at = line.find('"', at + 1)) {
    if (open && line.substr(at + 1).starts_with('"')) {
      ++at;
    } else {
      open = !open && (at == 0 || is_separator(line[at - 1]));
    }
  }
  return open;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') &&
         !marks_missing_value(line.substr(0, line.find_first_of(",;| \t")));
}

/// It follows a number and a space, so that "Run #" is a name and "1.#INF" a bad cell.
void cut_trailing_comment(std::string& line) {
  const std::size_t mark = line.find('#');
  if (mark == std::string::npos || mark == 0 || !is_blank(line[mark - 1])) return;
  const std::string_view before = trimmed(std::string_view(line).substr(0, mark));
  if (before.empty() || ends_in_quotes(before, false) || !is_comment(&line[mark])) return;
  if (is_number(before.substr(before.find_last_of(" \t,;|") + 1))) line.resize(mark);
}

/// A lone "" is how a CSV writer marks a missing value in a single column.
bool holds_nothing(std::string_view text) {
  return std::ranges::all_of(trimmed(text), is_separator);
}

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return cell;
  return trimmed(cell.substr(1, cell.size() - 2));
}

}  // namespace

RowReader::RowReader(const Source& source, std::uint64_t first_line)
    : source_(source), first_line_(first_line) {
  if (has_more() && block_.starts_with("\xef\xbb\xbf")) used_ = 3;
}

bool RowReader::has_more() {
  constexpr std::uint64_t block_bytes = std::uint64_t{1} << 16;
  if (used_ == block_.size()) {
    block_ = peek_text(source_, offset_, block_bytes);
    offset_ += block_bytes;
    used_ = 0;
  }
  return !block_.empty();
}

bool RowReader::append_line(std::string& text) {
  if (!has_more()) return false;
  ++lines_;
  while (has_more()) {
    const std::string_view rest = std::string_view(block_).substr(used_);
    const auto* const end =
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
    text.append(rest.begin(), end);
    used_ += end - rest.begin();
    if (text.size() > max_row_bytes) {
      refuse("row {} is longer than {} MiB, the limit", lines_, max_row_bytes >> 20U);
    }
    if (end == rest.end()) continue;
    const char line_end = block_[used_++];
    if (line_end == '\r' && has_more() && block_[used_] == '\n') ++used_;
    break;
  }
  return true;
}

bool RowReader::next(Row& row) {
  constexpr std::size_t most_comments = 64;
  row.comments.clear();
  while (true) {
    row.text.clear();
    if (!append_line(row.text)) return false;
    row.number = lines_;
    if (lines_ < first_line_) continue;
    if (is_comment(row.text)) {
      if (row.comments.size() == most_comments) row.comments.erase(row.comments.begin());
      row.comments.push_back(row.text.substr(row.text.find('#') + 1));
      continue;
    }
    cut_trailing_comment(row.text);
    for (bool open = ends_in_quotes(row.text, false); open;) {
      row.text += ' ';
      const std::size_t start = row.text.size();
      if (!append_line(row.text)) refuse("row {} opens a quote that never closes", row.number);
      open = ends_in_quotes(std::string_view(row.text).substr(start), true);
    }
    if (!holds_nothing(row.text)) return true;
  }
}

void split_cells(std::string_view text, char separator, Cells& cells) {
  cells.clear();
  std::size_t start = 0;
  bool quoted = false;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size()) {
      const char c = text[at];
      if (c == '"')
        quoted = !quoted && (at == 0 || is_separator(text[at - 1]) || text[at - 1] == '"');
      if (quoted || (separator == ' ' ? !is_blank(c) : c != separator)) continue;
    }
    if (separator != ' ' || at != start) cells.push_back(unquoted(text.substr(start, at - start)));
    start = at + 1;
  }
}

bool marks_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 12> words{"NA",   "N/A",  "n/a", "na", "NULL", "null",
                                                   "None", "none", "-",   "?",  "#N/A", "#NV"};
  const bool spreadsheet_error =
      cell.starts_with('#') && cell.size() > 3 && (cell.ends_with('!') || cell.ends_with('?'));
  return spreadsheet_error || std::ranges::find(words, cell) != words.end();
}

}  // namespace yoke::io

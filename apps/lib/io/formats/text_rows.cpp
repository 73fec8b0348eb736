#include "io/formats/text_rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "io/base/message.hpp"
#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

/// No-break space, byte-order mark, and the end-of-file mark of DOS.
constexpr std::array<std::string_view, 5> paddings{" ", "\t", "\xc2\xa0", "\xef\xbb\xbf", "\x1a"};

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  for (std::size_t before = 0; before != text.size() && !is_bare(text);) {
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

/// A spreadsheet's #N/A and #DIV/0! are cells.
bool is_comment(std::string_view line) {
  if (line.find('#') == line.npos) return false;
  line = trimmed(line);
  const std::string_view word = line.substr(0, line.find_first_of(",;| \t"));
  const bool is_error = word.size() > 3 && (word.ends_with('!') || word.ends_with('?'));
  return line.starts_with('#') && !is_error && !is_missing(word);
}

/// Where a comment after a value starts, if there is one. "Lot 4 #2" is a label, and "1.#INF" a
/// bad cell.
std::size_t trailing_comment(std::string_view line) {
  const std::size_t mark = line.find('#');
  if (mark == line.npos || !is_comment(line.substr(mark))) return line.npos;
  const std::string_view before = trimmed(line.substr(0, mark));
  const std::string_view marks = line.substr(mark).starts_with("# ") ? ",;|\t " : ",;|\t";
  const Cells words = cells_of(before.substr(before.find_last_of(marks) + 1), ' ');
  const bool follows_value = !words.empty() && std::ranges::all_of(words, is_value);
  return follows_value && line[mark - 1] != '.' && !ends_in_quotes(before, false) ? mark
                                                                                  : line.npos;
}

std::size_t cell_end(std::string_view text, std::size_t at, char separator) {
  const char also = separator == ' ' ? '\t' : separator;
  for (bool quoted = false; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"')
      quoted = !quoted && (at == 0 || is_separator(text[at - 1]) || text[at - 1] == '"');
    if (!quoted && (c == separator || c == also)) break;
  }
  return at;
}

}  // namespace

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return cell;
  return trimmed(cell.substr(1, cell.size() - 2));
}

bool is_empty_row(std::string_view text) {
  return std::ranges::all_of(trimmed(text), is_separator);
}

void RowSoFar::require_closed() const {
  if (in_quotes) refuse("row {} opens a quote that never closes", row.number);
}

RowCutter::RowCutter(const TextChunk& chunk, std::uint64_t first_line, RowSoFar before)
    : so_far(std::move(before)),
      rest_(chunk.text),
      line_(chunk.lines_above),
      first_line_(first_line) {}

bool RowCutter::next() {
  TextRow& row = so_far.row;
  if (std::exchange(gave_row_, false)) {
    row.comments.clear();
    row.empty_above = so_far.tabs_only = 0;
  }
  while (!gave_row_ && !rest_.empty()) {
    text_ = {rest_.begin(),
             std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; })};
    rest_.remove_prefix(std::min(after_line_end(rest_, text_.size()), rest_.size()));
    ++line_;
    if (!so_far.in_quotes) {
      row.number = line_;
      row.text.clear();
    }
    if (row.text.size() + text_.size() > max_row_bytes) {
      refuse("row {} is longer than {} MiB, the limit", line_, max_row_bytes >> 20U);
    }
    gave_row_ = line_ >= first_line_ && complete_row() && !count_if_empty();
  }
  return gave_row_;
}

/// Takes any comment off the line, or joins it to an open quote. False if that gives no row yet.
bool RowCutter::complete_row() {
  constexpr std::size_t most_comments = 64;
  TextRow& row = so_far.row;
  const bool continues = so_far.in_quotes;
  if (!continues && is_comment(text_)) {
    ++comments;
    if (row.comments.size() == most_comments) row.comments.erase(row.comments.begin());
    row.comments.emplace_back(text_.substr(text_.find('#') + 1));
    return false;
  }
  if (const std::size_t mark = continues ? text_.npos : trailing_comment(text_);
      mark != text_.npos) {
    ++comments;
    text_ = text_.substr(0, mark);
  }
  so_far.in_quotes = ends_in_quotes(text_, continues);
  if (continues || so_far.in_quotes) text_ = row.text.append(text_);
  if (so_far.in_quotes) {
    row.text += ' ';
    return false;
  }
  return true;
}

bool RowCutter::count_if_empty() {
  const auto has_tab = [&] { return text_.find('\t') != text_.npos; };
  if (holds_something(text_)) {
    if (so_far.tabs_only != 0 && has_tab()) so_far.row.empty_above += so_far.tabs_only;
    return false;
  }
  if (text_.find_first_of(",;|") != text_.npos)
    ++so_far.row.empty_above;
  else if (has_tab())
    ++so_far.tabs_only;
  return true;
}

RowReader::RowReader(const Source& source, std::uint64_t first_line)
    : chunks_(source, std::size_t{1} << 16),
      first_line_(first_line),
      cutter_(chunk_, first_line, {}) {}

bool RowReader::next(TextRow& row) {
  while (!cutter_.next()) {
    if (!chunks_.has_more()) {
      cutter_.so_far.require_closed();
      return false;
    }
    chunks_.next(chunk_);
    comments_ += cutter_.comments;
    cutter_ = RowCutter(chunk_, first_line_, std::move(cutter_.so_far));
  }
  row = cutter_.so_far.row;
  row.text = cutter_.text();
  return true;
}

void split_cells(std::string_view text, char separator, Cells& cells) {
  cells.clear();
  const bool is_plain = separator != ' ' && text.find('"') == std::string_view::npos;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = is_plain ? std::min(text.find(separator, start), text.size())
                   : cell_end(text, start, separator);
    const std::string_view cell = text.substr(start, end - start);
    if (separator != ' ' || !cell.empty()) cells.push_back(is_bare(cell) ? cell : unquoted(cell));
  }
}

std::size_t filled_width(const Cells& cells) {
  const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
  return std::find_if(cells.rbegin(), cells.rend(), is_filled).base() - cells.begin();
}

}  // namespace yoke::io

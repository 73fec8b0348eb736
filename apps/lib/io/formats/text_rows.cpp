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

/// Whether it has no padding and no quotes, as nearly every cell does.
bool is_bare(std::string_view text) {
  const auto is_visible = [](char c) { return c > '"' && c <= '~'; };
  return !text.empty() && is_visible(text.front()) && is_visible(text.back());
}

std::string_view trimmed(std::string_view text) {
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
  if (used_ == block_.size()) {
    block_ = next_text(source_, offset_);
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

bool RowReader::next(TextRow& row) {
  constexpr std::size_t most_comments = 64;
  row.comments.clear();
  row.empty_above = 0;
  std::uint64_t tabs_only = 0;  // Such lines are blank, unless tabs divide the cells.
  while (true) {
    row.text.clear();
    if (!append_line(row.text)) return false;
    row.number = lines_;
    if (lines_ < first_line_) continue;
    if (is_comment(row.text)) {
      ++comments;
      if (row.comments.size() == most_comments) row.comments.erase(row.comments.begin());
      row.comments.push_back(row.text.substr(row.text.find('#') + 1));
      continue;
    }
    if (const std::size_t mark = trailing_comment(row.text); mark != std::string::npos) {
      ++comments;
      row.text.resize(mark);
    }
    for (bool open = ends_in_quotes(row.text, false); open;) {
      row.text += ' ';
      const std::size_t start = row.text.size();
      if (!append_line(row.text)) refuse("row {} opens a quote that never closes", row.number);
      open = ends_in_quotes(std::string_view(row.text).substr(start), true);
    }
    if (!std::ranges::all_of(trimmed(row.text), is_separator)) break;
    if (row.text.find_first_of(",;|") != std::string::npos)
      ++row.empty_above;
    else if (row.text.find('\t') != std::string::npos)
      ++tabs_only;
  }
  if (tabs_only != 0 && row.text.find('\t') != std::string::npos) row.empty_above += tabs_only;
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

#include "io/formats/text_dialect.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/text_number.hpp"
#include "io/formats/text_rows.hpp"

namespace yoke::io {
namespace {

/// Those that cannot be part of a number come first.
constexpr std::string_view separators = ";\t|, ";

/// The most rows, comments and blank ones apart, in which to look for the first row of numbers.
constexpr std::size_t max_head_rows = 1000;

using Cells = std::vector<std::string_view>;

Cells filled_cells(std::string_view text, char separator) {
  Cells cells;
  split_cells(text, separator, cells);
  std::erase(cells, std::string_view());
  return cells;
}

bool is_row_of_numbers(std::string_view text, char separator) {
  const Cells cells = filled_cells(text, separator);
  return !cells.empty() && std::ranges::all_of(cells, is_number);
}

std::vector<Row> read_head(const Source& source, std::uint64_t first_line) {
  constexpr std::size_t enough_bytes = std::size_t{1} << 22;  // Bounds the cost of very wide rows.
  RowReader reader(source, first_line);
  std::vector<Row> rows;
  std::size_t bytes = 0;
  for (Row row; rows.size() < max_head_rows && reader.next(row);) {
    rows.push_back(row);
    bytes += row.text.size();
    if (bytes > enough_bytes && rows.size() > 3) break;
  }
  return rows;
}

/// The separator that cuts `text` into numbers, if it has one.
std::optional<char> separator_of(std::string_view text, bool decimal_comma) {
  Cells cells;
  for (const char separator : separators) {
    if (separator == ',' && decimal_comma && text.find('"') == std::string_view::npos) continue;
    split_cells(text, separator, cells);
    // A tab beside one number is an indent.
    if (separator == '\t') std::erase(cells, std::string_view());
    if (cells.size() > 1 && is_row_of_numbers(text, separator)) return separator;
  }
  return std::nullopt;
}

char find_separator(std::span<const Row> head, bool decimal_comma) {
  const std::string& top = head.front().text;
  if (top.size() == 5 && top.starts_with("sep=")) return top.back();  // Excel's own way to say it.
  for (const Row& row : head) {
    if (const auto separator = separator_of(row.text, decimal_comma)) return *separator;
  }
  const char lone = decimal_comma ? ';' : ',';
  if (std::ranges::any_of(head,
                          [&](const Row& row) { return is_row_of_numbers(row.text, lone); })) {
    return lone;
  }
  // No row is all numbers, so the separator serves only to name the cell at fault.
  const std::size_t at = separators.find_first_of(head.back().text);
  return at == std::string_view::npos ? lone : separators[at];
}

bool is_value(std::string_view cell) { return is_number(cell) || marks_missing_value(cell); }

bool starts_as_number(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of("+-.($<>~"), cell.size()));
  const bool full_width_digit = cell >= "\xef\xbc\x90" && cell < "\xef\xbc\x9a";
  return full_width_digit || (cell >= "0" && cell < ":");
}

bool are_adjacent(const Row& above, const Row& below) { return above.number + 1 == below.number; }

/// Whether a row above a table of `width` columns is a damaged row of it, and so not a title or a
/// header. Such a row must be refused: skipping it would lose data silently.
bool is_damaged_data(const Cells& cells, std::size_t width, bool under_header) {
  if (cells.empty()) return false;
  const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, is_number));
  if (cells.size() == width) {
    return numbers != 0 || std::ranges::all_of(cells, is_value) ||
           std::ranges::all_of(cells, starts_as_number);
  }
  return numbers >= width || 2 * numbers > cells.size() || (under_header && is_number(cells[0]));
}

/// The index in `head` of the first row of data.
std::size_t find_first_row(std::span<const Row> head, char separator) {
  std::size_t sound = 0;
  while (sound < head.size() && !is_row_of_numbers(head[sound].text, separator)) ++sound;
  const std::size_t width =
      filled_cells(head[std::min(sound, head.size() - 1)].text, separator).size();

  std::size_t first = sound;
  bool under_header = false;
  for (std::size_t index = 0; index < sound; ++index) {
    const Cells cells = filled_cells(head[index].text, separator);
    if (is_damaged_data(cells, width, under_header)) {
      first = std::min(first, index);
      if (under_header || is_value(cells[0])) break;
    } else if (cells.size() == width) {
      // Rows such as "Samples,20" are notes, not data, if the header comes after them.
      if (width > 1) first = sound;
      under_header = true;
    }
  }
  if (first == head.size()) {
    refuse_cell(
        head.back().number, 1,
        excerpt(head.back().text) + " is not a number, and no row of numbers comes before it");
  }
  // In a single column, nothing tells a title and a header from a header and a bad first value.
  const bool two_labels = width == 1 && first == sound && first >= 2 &&
                          are_adjacent(head[first - 2], head[first - 1]) &&
                          are_adjacent(head[first - 1], head[first]) &&
                          !head[first - 2].text.starts_with("sep=");
  return two_labels ? first - 1 : first;
}

/// "1,5" is two columns, unless every row could be one number and something hints that it is: a
/// header of one cell just above, or a second cell such as 05.
void check_comma_separates(std::span<const Row> head, std::size_t first) {
  bool hinted = first > 0 && are_adjacent(head[first - 1], head[first]) &&
                filled_cells(head[first - 1].text, ',').size() == 1 &&
                !head[first - 1].text.starts_with("sep=");
  const Row* example = nullptr;
  for (const Row& row : head.subspan(first)) {
    if (!is_number(row.text)) return;
    const Cells cells = filled_cells(row.text, ',');
    if (cells.size() < 2) continue;
    if (example == nullptr) example = &row;
    hinted = hinted || (cells[1].size() > 1 && cells[1][0] == '0' && cells[1][1] != '.');
  }
  if (hinted && example != nullptr) {
    refuse_cell(example->number, 1,
                fmt::format("{} is ambiguous: give --decimal , if it is one number, or --decimal . "
                            "if the comma divides columns",
                            excerpt(example->text)));
  }
}

/// The first cell that reads with only one mark decides.
char find_decimal(const Source& source, const Dialect& dialect) {
  // Where semicolons divide cells the comma is the usual decimal mark, and elsewhere the point.
  const char usual = dialect.separator == ';' ? ',' : '.';
  RowReader reader(source, dialect.first_row);
  Cells cells;
  for (Row row; reader.next(row);) {
    split_cells(row.text, dialect.separator, cells);
    for (const std::string_view cell : cells) {
      if (std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; })) continue;
      const bool as_usual = parse_number(cell, usual).has_value();
      if (as_usual != parse_number(cell, other_mark(usual)).has_value()) {
        return as_usual ? usual : other_mark(usual);
      }
    }
  }
  return usual;
}

}  // namespace

Dialect find_dialect(const Source& source, const ReadOptions& options) {
  if (options.decimal && *options.decimal != '.' && *options.decimal != ',') {
    refuse("--decimal must be a point or a comma");
  }
  const std::uint64_t skipped = std::min(options.skip_rows.value_or(0), source.size());
  const std::vector<Row> head = read_head(source, skipped + 1);
  if (head.empty())
    refuse("it is empty{}: it has no row of numbers", skipped != 0 ? " after --skip-rows" : "");

  Dialect dialect{.separator = find_separator(head, options.decimal == ',')};
  const std::size_t first = options.skip_rows ? 0 : find_first_row(head, dialect.separator);
  dialect.first_row = head[first].number;
  if (dialect.separator == ',' && !options.decimal) check_comma_separates(head, first);
  dialect.decimal = options.decimal ? *options.decimal : find_decimal(source, dialect);
  return dialect;
}

void refuse_cell(std::uint64_t row, std::size_t column, std::string_view problem) {
  refuse("row {}, column {}: {}", row, column, problem);
}

}  // namespace yoke::io

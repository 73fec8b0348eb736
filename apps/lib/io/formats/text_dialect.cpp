#include "io/formats/text_dialect.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/text_first_row.hpp"
#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

/// Those that cannot be part of a number come first.
constexpr std::string_view separators = ";\t|, ";

/// The most rows, comments and blank ones apart, in which to look for the first row of numbers.
constexpr std::size_t max_head_rows = 1000;

Cells cells_of(std::string_view text, char separator) {
  Cells cells;
  split_cells(text, separator, cells);
  return cells;
}

Cells filled_cells(std::string_view text, char separator) {
  Cells cells = cells_of(text, separator);
  std::erase(cells, std::string_view());
  return cells;
}

bool is_row_of_numbers(std::string_view text, char separator) {
  const Cells cells = filled_cells(text, separator);
  return !cells.empty() && std::ranges::all_of(cells, is_number);
}

bool has_space(std::string_view cell) { return cell.find(' ') != std::string_view::npos; }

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
    // A space may divide thousands, but between these it more often divides columns.
    if ((separator == ',' || separator == '\t') && std::ranges::any_of(cells, has_space)) continue;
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
  // No row is all numbers, as in a table with labels.
  const auto merit = [&](char separator) {
    const Cells cells = filled_cells(head.back().text, separator);
    const bool usable = cells.size() > 1 && (separator != ',' || !decimal_comma);
    return usable ? 1 + std::ranges::count_if(cells, is_number) : 0;
  };
  // Labels hold spaces far more often than they hold the other marks.
  const char best = std::ranges::max(separators.substr(0, separators.size() - 1), {}, merit);
  if (merit(best) > 1 || (merit(best) == 1 && merit(' ') < 2)) return best;
  return merit(' ') > 0 ? ' ' : lone;
}

bool are_adjacent(const Row& above, const Row& below) { return above.number + 1 == below.number; }

/// "12 480" is two columns, unless the rows also read as numbers with a space between thousands,
/// and something hints that they are: a header of that many cells, a group such as 035, or ragged
/// rows.
char settle_spaces(std::span<const Row> head, const ReadOptions& options) {
  const auto is_data = [](const Row& row) { return is_row_of_numbers(row.text, ' '); };
  const auto first = std::ranges::find_if(head, is_data);
  if (first == head.end()) return ' ';
  for (const char separator : {';', '\t', ','}) {
    const std::size_t width = filled_cells(first->text, separator).size();
    const std::size_t words = filled_cells(first->text, ' ').size();
    bool hinted = first != head.begin() && are_adjacent(first[-1], *first) &&
                  filled_cells(first[-1].text, separator).size() == width &&
                  filled_cells(first[-1].text, ' ').size() != words;
    const Row* example = nullptr;
    const bool fits = std::all_of(first, head.end(), [&](const Row& row) {
      const Cells cells = filled_cells(row.text, separator);
      const bool spaced = std::ranges::any_of(cells, has_space);
      if (spaced && example == nullptr) example = &row;
      hinted = hinted || filled_cells(row.text, ' ').size() != words ||
               std::ranges::any_of(cells, [](auto cell) { return cell.find(" 0") != cell.npos; });
      return cells.size() == width && std::ranges::all_of(cells, is_number);
    });
    if (!fits || !hinted || example == nullptr) continue;
    if (options.decimal) return separator;
    if (!options.columns.empty()) break;
    refuse_cell(example->number, 1,
                fmt::format("{} is ambiguous: give --decimal . or --decimal , if a space divides "
                            "thousands, or --columns if it divides columns",
                            excerpt(example->text)));
  }
  return ' ';
}

/// "1,5" is two columns, unless every row could be one number and something hints that it is: a
/// header of one cell just above, or a second cell such as 05.
void check_comma_separates(std::span<const Row> head, std::size_t first) {
  bool hinted = first > 0 && are_adjacent(head[first - 1], head[first]) &&
                cells_of(head[first - 1].text, ',').size() == 1 &&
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
    for (std::size_t column = dialect.index_columns; column < cells.size(); ++column) {
      const std::string_view cell = cells[column];
      if (!dialect.columns.empty() && std::ranges::count(dialect.columns, column) == 0) continue;
      if (std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; })) continue;
      const bool as_usual = parse_number(cell, usual).has_value();
      if (as_usual != parse_number(cell, other_mark(usual)).has_value()) {
        return as_usual ? usual : other_mark(usual);
      }
    }
  }
  return usual;
}

/// The letters that begin a line, in lower case, and the rest without the marks around it.
std::pair<std::string, std::string_view> key_and_value(std::string_view line) {
  constexpr std::string_view marks = " \t:=,;\"";
  line.remove_prefix(std::min(line.find_first_not_of(marks), line.size()));
  std::string key;
  for (;
       !line.empty() && (std::isalpha(static_cast<unsigned char>(line[0])) != 0 || line[0] == '_');
       line.remove_prefix(1)) {
    key += static_cast<char>(std::tolower(line[0]));
  }
  line.remove_prefix(std::min(line.find_first_not_of(marks), line.size()));
  return {key, line.substr(0, line.find_last_not_of(marks) + 1)};
}

/// As the notes or the comments above the table declare it.
std::optional<Scalar> find_nodata(std::span<const Row> head, std::size_t first, char decimal) {
  constexpr std::array<std::string_view, 7> keys{"nodata_value",  "nodata",     "no_data",   "null",
                                                 "missing_value", "fill_value", "_fillvalue"};
  for (std::size_t row = 0; row <= first; ++row) {
    std::vector<std::string> lines = head[row].comments;
    if (row < first) lines.push_back(head[row].text);
    for (const std::string& line : lines) {
      const auto [key, value] = key_and_value(line);
      if (std::ranges::count(keys, key) == 0) continue;
      if (const auto number = parse_number(value, decimal)) return number->value;
    }
  }
  return std::nullopt;
}

/// An ESRI grid's header is a key and a number on each line, which a narrow table's rows resemble.
std::size_t esri_header_rows(std::span<const Row> head) {
  if (key_and_value(head.front().text).first != "ncols") return 0;
  const auto is_data = [](const Row& row) { return is_row_of_numbers(row.text, ' '); };
  return (std::ranges::find_if(head, is_data) - head.begin()) % head.size();
}

/// The last few rows that --skip-rows passes over, since one may be the header.
std::vector<Row> read_skipped(const Source& source, std::uint64_t skipped) {
  constexpr std::uint64_t most = 20;
  std::vector<Row> rows;
  RowReader reader(source, skipped - std::min(skipped, most) + 1);
  try {
    for (Row row; skipped != 0 && reader.next(row) && row.number <= skipped;) rows.push_back(row);
  } catch (const InvalidArgument&) {
    return {};  // What is skipped need not be sound.
  }
  return rows;
}

}  // namespace

Dialect find_dialect(const Source& source, const ReadOptions& options) {
  if (options.decimal && *options.decimal != '.' && *options.decimal != ',') {
    refuse("--decimal must be a point or a comma");
  }
  const std::uint64_t skipped = std::min(options.skip_rows.value_or(0), source.size());
  const std::vector<Row> below = read_head(source, skipped + 1);
  if (below.empty())
    refuse("it is empty{}: it has no row of numbers", skipped != 0 ? " after --skip-rows" : "");

  Dialect dialect{.separator = find_separator(below, options.decimal == ','),
                  .rows_were_skipped = options.skip_rows.has_value()};
  std::vector<Row> rows = read_skipped(source, skipped);
  std::size_t first = rows.size() + esri_header_rows(below);
  const bool start_is_known = options.skip_rows || first != 0;
  rows.insert(rows.end(), below.begin(), below.end());
  if (dialect.separator == ' ') dialect.separator = settle_spaces(below, options);

  const TableHead head(rows, dialect.separator);
  const ChosenColumns chosen =
      options.columns.empty() ? ChosenColumns{} : find_columns(head, options.columns);
  dialect.columns = chosen.columns;
  if (!start_is_known) first = find_first_row(head, chosen);
  dialect.first_row = rows[first].number;
  if (dialect.separator == ',' && !options.decimal && dialect.columns.empty()) {
    check_comma_separates(options.skip_rows ? below : rows, options.skip_rows ? 0 : first);
  }
  if (dialect.columns.empty() && esri_header_rows(rows) == 0) find_index(head, first, dialect);
  dialect.decimal = options.decimal ? *options.decimal : find_decimal(source, dialect);
  dialect.nodata = find_nodata(rows, first, dialect.decimal);
  return dialect;
}

void refuse_cell(std::uint64_t row, std::size_t column, std::string_view problem) {
  refuse("row {}, column {}: {}", row, column, problem);
}

}  // namespace yoke::io

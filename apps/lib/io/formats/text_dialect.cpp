#include "io/formats/text_dialect.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <span>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/text_head.hpp"
#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

/// The most rows, comments and blank ones apart, in which to look for the first row of numbers.
constexpr std::size_t max_head_rows = 1000;

bool is_row_of_numbers(std::string_view text, char separator) {
  const Cells cells = cells_of(text, separator);
  return std::ranges::any_of(cells, is_number) && std::ranges::all_of(cells, is_value);
}

std::vector<TextRow> first_rows(const Source& source, std::uint64_t first_line) {
  constexpr std::size_t enough_bytes = std::size_t{1} << 22;  // Bounds the cost of very wide rows.
  RowReader reader(source, first_line);
  std::vector<TextRow> rows;
  std::size_t bytes = 0;
  for (TextRow row; rows.size() < max_head_rows && reader.next(row);) {
    rows.push_back(row);
    bytes += row.text.size();
    if (bytes > enough_bytes && rows.size() > 3) break;
  }
  return rows;
}

/// The first separator that cuts a number out of `text`; 0 if none does.
char separator_of(std::string_view text, bool decimal_comma) {
  // A space may divide thousands, but in "1,5 2,5" it more often divides columns.
  const bool by_spaces =
      text.find(' ') != text.npos && cells_of(text, ' ').size() > 1 && is_row_of_numbers(text, ' ');
  for (const char separator : by_spaces ? std::string_view("; ") : ";\t|, ") {
    if (text.find(separator) == text.npos) continue;
    if (separator == ',' && decimal_comma && text.find('"') == text.npos) continue;
    const Cells cells = cells_of(text, separator);
    if (cells.size() > 1 && std::ranges::any_of(cells, is_number)) return separator;
  }
  return 0;
}

/// That of the most rows. A row of numbers outweighs all titles, and the later row wins a tie.
char find_separator(std::span<const TextRow> head, bool decimal_comma) {
  const char lone = decimal_comma ? ';' : ',';
  std::map<char, std::size_t> votes;
  char best = lone;
  for (const TextRow& row : head) {
    const char found = separator_of(row.text, decimal_comma);
    const char separator = found != 0 ? found : lone;
    votes[separator] += is_row_of_numbers(row.text, separator) ? max_head_rows : found != 0 ? 1 : 0;
    if (votes[separator] >= votes[best]) best = separator;
    if (votes[best] >= 3 * max_head_rows) break;  // Three rows of numbers are enough.
  }
  return best;
}

/// "1,5" and "12 480" are two columns, unless all rows also read as fewer numbers with that mark
/// inside, and something hints that they are: a header of that many cells, a part such as 035, or
/// ragged rows. Then an option must say.
char settle_marks(std::span<const TextRow> head, char mark, const ReadOptions& options) {
  const auto is_data = [&](const TextRow& row) { return is_row_of_numbers(row.text, mark); };
  const auto first = std::ranges::find_if(head, is_data);
  if (first == head.end() || !options.columns.empty() || (mark == ',' && options.decimal))
    return mark;
  const auto width = [](const TextRow& row, char by) { return cells_of(row.text, by).size(); };
  const std::span<const TextRow> rows(first, head.end());
  for (const char other : {';', '\t', ','}) {
    const auto fits = [&](const TextRow& row) {
      return width(row, other) == width(*first, other) &&
             std::ranges::all_of(cells_of(row.text, other), is_value);
    };
    if (other == mark || !std::ranges::all_of(rows, fits)) continue;
    const auto hints = [&](const TextRow& row) {
      const std::size_t zero = row.text.find({mark, '0'});
      return width(row, mark) != width(*first, mark) ||
             (zero != std::string::npos &&
              std::isdigit(static_cast<unsigned char>(row.text[zero + 2])) != 0);
    };
    const auto example = std::ranges::find_if(
        rows, [&](const TextRow& row) { return width(row, mark) > width(row, other); });
    const bool under_header =
        first != head.begin() && first[-1].number + 1 == first->number &&
        width(first[-1], other) == width(*first, other) &&
        (mark == ' ' ? width(first[-1], mark) != width(*first, mark) : width(first[-1], mark) == 1);
    if (example == rows.end() || (!under_header && std::ranges::none_of(rows, hints))) continue;
    if (options.decimal) return other;
    refuse_cell(example->number, 1,
                excerpt(example->text) + " is ambiguous: give " +
                    (mark == ',' ? "--decimal , if it is one number, or --decimal . if the comma "
                                   "divides columns"
                                 : "--decimal . or --decimal , if a space divides thousands, or "
                                   "--columns if it divides columns"));
  }
  return mark;
}

/// The word that begins a line, in lower case, and the rest without the marks around it.
std::pair<std::string, std::string_view> key_and_value(std::string_view line) {
  constexpr std::string_view marks = " \t:=,;\"";
  line.remove_prefix(std::min(line.find_first_not_of(marks), line.size()));
  const std::string key = lower_case(line.substr(0, line.find_first_of(marks)));
  line.remove_prefix(key.size());
  line.remove_prefix(std::min(line.find_first_not_of(marks), line.size()));
  return {key, line.substr(0, line.find_last_not_of(marks) + 1)};
}

/// An ESRI grid's header is a key and a number on each line, which a narrow table's rows resemble.
std::size_t esri_header_rows(std::span<const TextRow> head) {
  if (key_and_value(head.front().text).first != "ncols") return 0;
  const auto is_data = [](const TextRow& row) { return is_row_of_numbers(row.text, ' '); };
  return (std::ranges::find_if(head, is_data) - head.begin()) % head.size();
}

/// The last few rows that --skip-rows passes over, since one may be the header.
std::vector<TextRow> read_skipped(const Source& source, std::uint64_t skipped) {
  constexpr std::uint64_t most = 20;
  std::vector<TextRow> rows;
  RowReader reader(source, skipped - std::min(skipped, most) + 1);
  try {
    for (TextRow row; skipped != 0 && reader.next(row) && row.number <= skipped;)
      rows.push_back(row);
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
  std::vector<TextRow> below = first_rows(source, skipped + 1);
  // Excel's own way to name the separator.
  const bool is_named =
      !below.empty() && below[0].text.size() == 5 && below[0].text.starts_with("sep=");
  Dialect dialect{.separator = is_named ? below[0].text.back() : ',',
                  .columns_were_given = !options.columns.empty(),
                  .rows_were_skipped = options.skip_rows.has_value()};
  if (is_named) below.erase(below.begin());
  if (below.empty()) {
    refuse("it is empty{}: it has no row of numbers", skipped != 0 ? " after --skip-rows" : "");
  }
  if (!is_named) dialect.separator = find_separator(below, options.decimal == ',');
  if (!is_named && (dialect.separator == ' ' || dialect.separator == ',')) {
    dialect.separator = settle_marks(below, dialect.separator, options);
  }

  std::vector<TextRow> rows = read_skipped(source, skipped);
  const std::size_t first = rows.size() + esri_header_rows(below);
  dialect.is_esri = first != rows.size();
  rows.insert(rows.end(), below.begin(), below.end());
  read_head(rows, options.skip_rows || first != 0 ? std::optional(first) : std::nullopt, options,
            dialect);
  dialect.decimal = options.decimal.value_or(dialect.separator == ';' ? ',' : '.');
  return dialect;
}

char find_decimal(const Source& source, const Dialect& dialect,
                  std::span<const std::size_t> columns) {
  const char usual = dialect.decimal;
  RowReader reader(source, dialect.top.back().number);
  Cells cells;
  for (TextRow row; reader.next(row);) {
    split_cells(row.text, dialect.separator, cells);
    for (const std::size_t column : columns) {
      const std::string_view cell = column < cells.size() ? cells[column] : "";
      if (std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; })) continue;
      const bool as_usual = parse_number(cell, usual).has_value();
      if (as_usual != parse_number(cell, other_mark(usual)).has_value()) {
        return as_usual ? usual : other_mark(usual);
      }
    }
  }
  return usual;
}

std::optional<Scalar> find_nodata(const Dialect& dialect) {
  constexpr std::array<std::string_view, 7> keys{"nodata_value",  "nodata",     "no_data",   "null",
                                                 "missing_value", "fill_value", "_fillvalue"};
  for (const TextRow& row : dialect.top) {
    std::vector<std::string> lines = row.comments;
    lines.push_back(row.text);
    for (const std::string& line : lines) {
      const auto [key, value] = key_and_value(line);
      if (std::ranges::count(keys, key) == 0) continue;
      if (const auto number = parse_number(value, dialect.decimal)) return number->value;
    }
  }
  return std::nullopt;
}

void refuse_cell(std::uint64_t row, std::size_t column, std::string_view problem) {
  refuse("row {}, column {}: {}", row, column, problem);
}

}  // namespace yoke::io

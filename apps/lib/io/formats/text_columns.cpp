#include "io/formats/text_columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/base/message.hpp"
#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

std::string_view cell_at(const Cells& cells, std::size_t column) {
  return column < cells.size() ? cells[column] : "";
}

std::optional<std::int64_t> whole_number(std::string_view cell) {
  const std::optional<Number> number = parse_number(cell, '.');
  return number && number->whole ? number->value.to<std::int64_t>() : std::nullopt;
}

bool same_but_for_case(std::string_view one, std::string_view other) {
  return one.size() == other.size() &&
         strncasecmp(one.data(), other.data(), one.size()) == 0;  // NOLINT(*-stringview-data-usage)
}

/// The numbers, from 1, of the columns of `row` that hold a number, from column `first` on.
std::string numeric_columns(const Cells& row, std::size_t first) {
  std::vector<std::size_t> numbers;
  for (std::size_t column = first; column < row.size(); ++column) {
    if (is_number(row[column])) numbers.push_back(column + 1);
  }
  return fmt::to_string(fmt::join(numbers, ","));
}

/// None unless `header` has all the names. One that is a cell short has no name for the index.
std::optional<std::vector<std::size_t>> columns_in(const Cells& header, const TableHead& head,
                                                   std::span<const std::string> wanted) {
  const std::size_t width = filled_width(head.cells.back());
  std::vector<std::size_t> columns;
  for (const std::string& item : wanted) {
    const std::int64_t number = whole_number(item).value_or(0);
    if (number >= 1 && static_cast<std::size_t>(number) <= head.cells.back().size()) {
      columns.push_back(number - 1);
      continue;
    }
    auto named = std::ranges::find(header, item);
    const auto is_alike = [&](std::string_view name) { return same_but_for_case(name, item); };
    if (named == header.end() && std::ranges::count_if(header, is_alike) == 1) {
      named = std::ranges::find_if(header, is_alike);
    }
    const bool lines_up =
        header.size() + 1 >= width && (head.separator != ' ' || header.size() <= width);
    if (named == header.end() || !lines_up) return std::nullopt;
    if (std::ranges::count(header, item) > 1) {
      refuse("it has several columns named {}; give --columns a number", excerpt(item));
    }
    columns.push_back(named - header.begin() + (header.size() + 1 == width ? 1 : 0));
  }
  return columns;
}

/// pandas leaves the header's cell empty, and names it "Unnamed: 0" when it reads that back.
std::size_t unnamed_columns(const Cells& header, const Cells& row) {
  const auto is_unnamed = [](std::string_view name) {
    return name.empty() || name.starts_with("Unnamed: ");
  };
  const std::size_t count = std::ranges::find_if_not(header, is_unnamed) - header.begin();
  const std::size_t width = filled_width(row);
  if (count == 0 || count >= width || header.size() < width || row[count - 1].empty()) return 0;
  // A title in the middle of empty cells is no header.
  return std::ranges::count(std::span(header).subspan(count, width - count), "") == 0 ? count : 0;
}

bool first_column_counts_rows(const TableHead& head, std::size_t first) {
  Cells column;
  for (const Cells& row : std::span(head.cells).subspan(first)) column.push_back(cell_at(row, 0));
  return counts_up(column) && (column[0] == "0" || column[0] == "1");
}

/// As the numbers of some chosen rows do.
bool first_column_ascends(const TableHead& head, std::size_t first) {
  std::int64_t previous = -1;
  return std::ranges::all_of(std::span(head.cells).subspan(first), [&](const Cells& row) {
    const std::int64_t number = whole_number(cell_at(row, 0)).value_or(-1);
    return number > std::exchange(previous, number);
  });
}

/// R gives row names no cell in the header, and quotes them unless it is told not to.
std::size_t index_under_short_header(const TableHead& head, std::size_t first, Dialect& dialect) {
  const Cells& row = head.cells[first];
  const std::string& text = head.rows[first].text;
  const bool quoted_alone = text.starts_with('"') && std::ranges::count(text, '"') == 2;
  if (quoted_alone || !is_number(row[0])) return 1;
  if (first_column_counts_rows(head, first) ||
      (head.separator != ' ' && row.size() > 2 && first_column_ascends(head, first))) {
    const std::string doubt = fmt::format(
        "the header in row {} has one cell fewer than the rows, so column 1 may be an index; give "
        "--columns {} to leave it out, or --columns {} to count it",
        head.rows[first - 1].number, numeric_columns(row, 1), numeric_columns(row, 0));
    if (!dialect.rows_were_skipped) refuse("{}", doubt);
    dialect.notes.push_back(doubt);
  }
  return 0;
}

void read_header(const TableHead& head, std::size_t first, Dialect& dialect) {
  constexpr std::array<std::string_view, 10> counters{"index", "Index", "idx", "id",  "Id",
                                                      "ID",    "row",   "Row", "No.", "#"};
  const Cells& header = head.cells[first - 1];
  const Cells& row = head.cells[first];
  const bool is_short = header.size() + 1 == filled_width(row) && !row[0].empty() &&
                        std::ranges::count(header, "") == 0 &&
                        head.rows[first - 1].number + 1 == head.rows[first].number &&
                        !head.rows[first - 1].text.starts_with("sep=");
  dialect.index_columns =
      is_short ? index_under_short_header(head, first, dialect) : unnamed_columns(header, row);
  if (dialect.index_columns != 0) {
    dialect.notes.push_back(
        fmt::format("column {} has no name, so it is taken for the row index and left out; "
                    "--columns overrides that",
                    dialect.index_columns));
  } else if (filled_width(row) > 1 && std::ranges::count(counters, cell_at(header, 0)) != 0 &&
             first_column_counts_rows(head, first)) {
    dialect.notes.push_back(fmt::format(
        "column 1, {}, numbers the rows but is read as data; --columns {} leaves it out",
        excerpt(header[0]), numeric_columns(row, 1)));
  } else if (const auto blank = std::ranges::find(header, "");
             std::ranges::count(header, "") == 1 && header.size() == filled_width(row) &&
             header.size() > 2) {
    const std::size_t column = blank - header.begin();
    if (row[column].empty()) return;
    dialect.notes.push_back(fmt::format(
        "column {} has no name, but is read as data; --columns can leave it out", column + 1));
  }
}

}  // namespace

bool is_total_row(const Cells& cells) {
  constexpr std::array<std::string_view, 5> words{"total", "totals", "subtotal", "grand total",
                                                  "sum"};
  const auto label = std::ranges::find_if_not(cells, &std::string_view::empty);
  return label != cells.end() && std::ranges::any_of(words, [&](std::string_view word) {
           return same_but_for_case(label->substr(0, label->find(':')), word);
         });
}

TableHead::TableHead(std::span<const Row> head, char its_separator)
    : rows(head), separator(its_separator) {
  for (const Row& row : rows) split_cells(row.text, separator, cells.emplace_back());
}

std::size_t filled_width(const Cells& cells) {
  const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
  return std::find_if(cells.rbegin(), cells.rend(), is_filled).base() - cells.begin();
}

bool counts_up(std::span<const std::string_view> cells) {
  const auto is_gap = [](std::string_view cell, std::string_view next) {
    const std::optional<std::int64_t> low = whole_number(cell);
    const std::optional<std::int64_t> high = whole_number(next);
    return !low || !high || *high <= *low || *high - 1 != *low;
  };
  return cells.size() > 1 && std::ranges::adjacent_find(cells, is_gap) == cells.end();
}

std::vector<std::size_t> label_columns(const TableHead& head) {
  const Cells& last = head.cells.back();
  std::vector<std::size_t> labels;
  if (std::ranges::none_of(last, is_number)) return labels;
  for (std::size_t column = 0; column < last.size(); ++column) {
    const auto has_number = [&](const Cells& row) { return is_number(cell_at(row, column)); };
    if (!last[column].empty() && !marks_missing_value(last[column]) &&
        std::ranges::none_of(head.cells, has_number)) {
      labels.push_back(column);
    }
  }
  return labels;
}

ChosenColumns find_columns(const TableHead& head, std::span<const std::string> wanted) {
  if (const auto by_number = columns_in({}, head, wanted)) return {*by_number};
  Cells names;
  for (std::size_t row = 0; row < head.rows.size(); ++row) {
    for (const std::string& comment : head.rows[row].comments) {
      split_cells(comment, head.separator, names);
      if (const auto found = columns_in(names, head, wanted)) return {*found, row};
    }
    if (const auto found = columns_in(head.cells[row], head, wanted)) {
      // The header stays in view unless its names would pass for data.
      return {*found, std::ranges::any_of(head.cells[row], is_number) ? row + 1 : row};
    }
  }
  const std::size_t width = filled_width(head.cells.back());
  const auto header = std::ranges::find_if(
      head.cells, [&](const Cells& row) { return filled_width(row) + 1 >= width; });
  Cells shown(header->begin(), header->begin() + std::min<std::ptrdiff_t>(std::ssize(*header), 20));
  std::vector<std::string> quoted(shown.size());
  std::ranges::transform(shown, quoted.begin(), excerpt);
  refuse("no header names all of --columns {}; its columns are 1 to {}, and begin with {}",
         fmt::to_string(fmt::join(wanted, ",")), width, fmt::to_string(fmt::join(quoted, ", ")));
}

void find_index(const TableHead& head, std::size_t first, Dialect& dialect) {
  if (first > 0) read_header(head, first, dialect);
  for (const std::size_t column : label_columns(head)) {
    const std::string_view label = cell_at(head.cells[first], column);
    if (column < dialect.index_columns || label.empty()) continue;
    refuse_cell(
        head.rows[first].number, column + 1,
        fmt::format("{} is not a number; if the column holds labels, give --columns {}",
                    excerpt(label), numeric_columns(head.cells.back(), dialect.index_columns)));
  }
}

}  // namespace yoke::io

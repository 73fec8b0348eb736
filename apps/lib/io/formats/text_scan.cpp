#include "io/formats/text_scan.hpp"

#include <algorithm>
#include <utility>

#include "io/base/message.hpp"
#include "io/formats/text_grid.hpp"
#include "io/formats/text_number.hpp"
#include "io/formats/text_totals.hpp"
#include "io/formats/text_usual.hpp"

namespace yoke::io {
namespace {

using Kind = CellValue::Kind;

/// One row as RowCutter gives it, in the form of PlainRows.
struct LoneRow {
  Cells cells;

  static std::size_t size() { return 1; }
  [[nodiscard]] std::size_t width() const { return cells.size(); }
  [[nodiscard]] std::string_view cell(std::size_t /*row*/, std::size_t column) const {
    return cells[column];
  }
};

template <class Rows>
std::string_view label_of(const Rows& rows, std::size_t row) {
  std::string_view label = rows.cell(row, 0);
  for (std::size_t column = 1; label.empty() && column < rows.width(); ++column)
    label = rows.cell(row, column);
  return label;
}

/// Goes through a chunk's cells, and refuses the first row that is ragged or has a bad cell.
class ChunkScanner {
 public:
  ChunkScanner(const TablePlan& plan, ChunkScan& out)
      : plan_(plan),
        dialect_(plan.dialect),
        out_(out),
        facts_(out.facts),
        cutter_(out.chunk, dialect_.top.back().number, out.before),
        row_(cutter_.so_far.row),
        room_(dialect_.columns_were_given ? plan.width : dialect_.index_columns) {}

  void run() {
    LoneRow lone;
    PlainRows plain;
    while (cutter_.next()) {
      plan_.check_comments(row_);
      split_cells(cutter_.text(), dialect_.separator, lone.cells);
      check_width(lone, 0, row_.number);
      add_empty_rows();
      add_rows(lone, row_.number);
      while (const std::size_t bytes = plain.cut(cutter_.rest(), dialect_.separator, lone.width()))
        add_rows(plain, cutter_.pass(bytes, plain.size()));
    }
    facts_.comments = cutter_.comments;
    out_.after = std::move(cutter_.so_far);
  }

 private:
  struct Cell {
    std::uint64_t line;
    std::size_t column;  ///< From 0.
    std::string_view text;

    [[nodiscard]] std::string fault(std::string_view problem) const {
      return fmt::format("row {}, column {}: {} {}", line, column + 1, excerpt(text), problem);
    }
    /// Only the first fault of a kind is kept.
    void note(std::string& first, std::string_view problem) const {
      if (first.empty()) first = fault(problem);
    }
  };

  template <class Rows>
  void check_width(const Rows& rows, std::size_t row, std::uint64_t line) {
    const std::size_t cells = rows.width();
    std::size_t fault = cells < plan_.needed ? cells + 1 : 0;
    for (std::size_t column = 0; cells != plan_.columns.size() && column < cells; ++column) {
      if (plan_.is_read(column) || rows.cell(row, column).empty()) continue;
      if (!std::exchange(facts_.has_labels, true)) out_.unlabelled = facts_.rows;
      if (column >= room_ && fault == 0) fault = column + 1;
    }
    if (fault == 0) return;
    refuse_cell(
        line, fault,
        fmt::format("the rows are ragged: this one ends at column {}, but row {} at column {}",
                    cells, dialect_.top.back().number, plan_.needed));
  }

  /// Inside the table, a line of bare separators is a row of missing values.
  void add_empty_rows() {
    const TextRow& first = dialect_.top.back();
    const bool is_under_header = row_.number == first.number && dialect_.top.size() > 1;
    std::uint64_t empty = is_under_header ? first.empty_above : row_.empty_above;
    for (; empty != 0 && plan_.width > 1 && dialect_.separator != ' '; --empty)
      add_rows(LoneRow{Cells(plan_.needed)}, row_.number - empty);
  }

  /// The usual numbers can have no fault, so they are parsed a column at a time. The rest is then
  /// checked in the order of the file. The rows are as wide as one that check_width has passed.
  template <class Rows>
  void add_rows(const Rows& rows, std::uint64_t line) {
    const std::uint64_t first = facts_.rows;
    out_.places.push_back({first, line});
    bool has_doubts = false;
    for (std::size_t array = 0; array < plan_.arrays.size(); ++array) {
      const auto& [columns, dtype] = plan_.arrays[array];
      out_.values[array].resize((first + rows.size()) * columns.size());
      has_doubts |= is_narrow(dtype);
      for (std::size_t place = 0; place < columns.size(); ++place)
        has_doubts |= !parse_column(rows, array, place);
    }
    const bool has_others = rows.width() != plan_.columns.size();
    std::size_t total = has_others ? 0 : rows.size();
    while (total < rows.size() && !names_total(label_of(rows, total))) ++total;
    const auto width_matters = [&] {
      return has_others && (!facts_.has_labels || rows.width() > room_);
    };
    for (std::size_t row = 0; row < rows.size() && row <= total && (has_doubts || width_matters());
         ++row) {
      facts_.rows = first + row;
      if (width_matters()) check_width(rows, row, line + row);
      if (has_doubts) check_cells(rows, row, line + row);
    }
    facts_.rows = first;
    if (total != 0) facts_.add_rows(total, line, line + total - 1);
    if (total != rows.size()) refuse_total(line + total);
    out_.last_label = label_of(rows, total - 1).substr(0, 8);
    out_.last_starts_empty = rows.cell(total - 1, 0).empty();
  }

  /// Whether some usual numbers do not fit it.
  static bool is_narrow(const std::optional<DType>& dtype) { return dtype && !is_float(*dtype); }

  /// It leaves a cell missing if it is unusual, and says whether none was.
  template <class Rows>
  bool parse_column(const Rows& rows, std::size_t array, std::size_t place) {
    const std::vector<std::size_t>& columns = plan_.arrays[array].columns;
    const std::size_t column = columns[place];
    const std::size_t step = columns.size();
    const char decimal = dialect_.decimal;
    CellValues& values = out_.values[array];
    unsigned kinds = 0;
    const auto bit = [](Kind kind) { return 1U << static_cast<unsigned>(kind); };
    for (std::size_t row = 0, at = facts_.rows * step + place; row < rows.size();
         ++row, at += step) {
      const CellValue value = parse_usual(rows.cell(row, column), decimal);
      values.set(at, value);
      kinds |= bit(value.kind);
    }
    if ((kinds & bit(Kind::real)) != 0) facts_.arrays[array].fractional[place] = 1;
    return (kinds & bit(Kind::missing)) == 0;
  }

  template <class Rows>
  void check_cells(const Rows& rows, std::size_t row, std::uint64_t line) {
    for (std::size_t array = 0; array < plan_.arrays.size(); ++array) {
      const auto& [columns, dtype] = plan_.arrays[array];
      CellValues& values = out_.values[array];
      for (std::size_t place = 0; place < columns.size(); ++place) {
        const std::size_t at = facts_.rows * columns.size() + place;
        const auto cell = [&, column = columns[place]] {
          return Cell{line, column, rows.cell(row, column)};
        };
        if (const CellValue value = values[at]; value.kind == Kind::missing) {
          values.set(at, parse_unusual(cell(), dtype, facts_.arrays[array], place));
        } else if (is_narrow(dtype)) {
          check_fits(cell(), value.as<double>(), dtype.value());
        }
      }
    }
  }

  CellValue parse_unusual(const Cell& cell, const std::optional<DType>& dtype, ArrayFacts& facts,
                          std::size_t place) {
    if (is_missing(cell.text)) {
      if (facts.missing.empty()) facts.missing_text = cell.text;
      cell.note(facts.missing, "is a missing value");
      return {};
    }
    const std::optional<Number> number = parse_number(cell.text, dialect_.decimal);
    if (!number) refuse_text(cell);
    if (dtype) check_fits(cell, number->value, *dtype);
    const CellValue value(number->value);
    if (!number->whole) facts.fractional[place] = 1;
    facts.has_codes |= number->whole && cell.text.size() > 1 && cell.text[0] == '0';
    // Any number of up to 15 digits fits both types.
    if (number->whole && cell.text.size() > 15) check_size(cell, value, facts);
    // No other number ends as "nan", "NaN" or "nan(ind)" does.
    facts.has_nan |= cell.text.back() == 'n' || cell.text.back() == 'N' || cell.text.back() == ')';
    // Thousands marks are believed once a cell such as 1,234.5 or 1,234,567 proves them.
    if (number->grouped && !facts_.proves_grouping) {
      facts_.proves_grouping = !parse_number(cell.text, other_mark(dialect_.decimal));
      cell.note(facts_.grouped,
                "is ambiguous: its mark may be decimal or divide thousands; give --decimal . or "
                "--decimal ,");
    }
    return value;
  }

  [[noreturn]] void refuse_text(const Cell& cell) const {
    std::string problem = "is not a number";
    if (is_number(cell.text))
      problem += fmt::format(" where the decimal mark is '{}'", dialect_.decimal);
    if (cell.line == dialect_.top.back().number && facts_.rows == 0) {
      // To skip one more row would only move a column's fault down.
      problem += dialect_.rows_were_skipped
                     ? "; --columns can leave a column out"
                     : fmt::format("; if the row is a header, give --skip-rows {}", cell.line);
    }
    refuse("{}", cell.fault(problem));
  }

  static void check_fits(const Cell& cell, const Scalar& value, DType dtype) {
    if (std::uint64_t unused = 0; !value.store(dtype, &unused))
      refuse("{}", cell.fault(fmt::format("does not fit {}", name(dtype))));
  }

  /// Of a cell that is written as a whole number. It is held as a float if it is -0 or too large.
  static void check_size(const Cell& cell, CellValue value, ArrayFacts& facts) {
    if (value.kind != Kind::whole && value.as<double>() != 0)
      cell.note(facts.too_wide, "does not fit i64; give --dtype u64, or --dtype f64 to round it");
    if (!facts.rounded.empty() ||
        (value.kind != Kind::real && value.as<double>() == value.as<long double>())) {
      return;
    }
    facts.rounded = cell.fault(
        "would be rounded, since other cells make the table f64; give --columns to read its column "
        "alone, or --dtype f64 to round it");
  }

  const TablePlan& plan_;
  const Dialect& dialect_;
  ChunkScan& out_;
  TableFacts& facts_;
  RowCutter cutter_;
  const TextRow& row_;
  std::size_t room_;  ///< The columns in which a label may stand.
};

void keep_first(std::string& fault, const std::string& next) {
  if (fault.empty()) fault = next;
}

}  // namespace

TablePlan::TablePlan(Dialect found, std::vector<TableArray> wanted)
    : dialect(std::move(found)),
      arrays(std::move(wanted)),
      width(cells_of(dialect.top.back().text, dialect.separator).size()) {
  for (const TableArray& array : arrays) {
    // A column that is in two arrays counts once.
    std::ranges::copy_if(array.columns, std::back_inserter(columns),
                         [&](std::size_t column) { return !is_read(column); });
    read_columns.resize(std::ranges::max(columns) + 1);
    for (const std::size_t column : columns) read_columns[column] = true;
  }
  needed = std::max(dialect.separator == ' ' ? width : 0, read_columns.size());
}

void TablePlan::check_comments(const TextRow& row) const {
  if (row.comments.empty() || is_read(0)) return;
  const bool is_numbered = is_number(cells_of(dialect.top.back().text, dialect.separator)[0]);
  for (const std::string& comment : row.comments) {
    const std::string line = '#' + comment;
    const Cells cells = cells_of(line, dialect.separator);
    const auto cell = [&](std::size_t column) { return cells[column]; };
    const bool is_row = cells.size() >= needed && filled_width(cells) <= width &&
                        std::ranges::all_of(columns, is_value, cell) &&
                        std::ranges::any_of(columns, is_number, cell);
    if (!is_row || (is_numbered && (cells[0] == "#" || is_number(cells[0].substr(1))))) continue;
    refuse(
        "the line {} may be a comment or data; put its first cell in quotes if it is data, or "
        "delete it",
        excerpt(line));
  }
}

void ArrayFacts::merge(const ArrayFacts& next) {
  for (std::size_t place = 0; place < fractional.size(); ++place)
    fractional[place] |= next.fractional[place];
  if (missing.empty()) missing_text = next.missing_text;
  keep_first(missing, next.missing);
  keep_first(too_wide, next.too_wide);
  keep_first(rounded, next.rounded);
  has_nan |= next.has_nan;
  has_codes |= next.has_codes;
}

TableFacts::TableFacts(const TablePlan& plan) {
  for (const TableArray& array : plan.arrays)
    arrays.push_back({.fractional = std::vector<std::uint8_t>(array.columns.size())});
}

void TableFacts::add_rows(std::uint64_t count, std::uint64_t first, std::uint64_t last) {
  if (rows == 0) first_line = last_line = first;
  rows += count;
  skips_lines |= first > last_line + 1;
  last_line = last;
}

void TableFacts::merge(const TableFacts& next) {
  comments += next.comments;
  if (next.rows == 0) return;
  add_rows(next.rows, next.first_line, next.last_line);
  for (std::size_t array = 0; array < arrays.size(); ++array)
    arrays[array].merge(next.arrays[array]);
  keep_first(grouped, next.grouped);
  proves_grouping |= next.proves_grouping;
  has_labels |= next.has_labels;
  skips_lines |= next.skips_lines;
}

void ChunkScan::scan(const TablePlan& plan) {
  facts = TableFacts(plan);
  for (CellValues& array : values) array.resize(0);
  places.clear();
  fault = nullptr;
  try {
    ChunkScanner(plan, *this).run();
  } catch (const InvalidArgument&) {
    fault = std::current_exception();
  }
}

}  // namespace yoke::io

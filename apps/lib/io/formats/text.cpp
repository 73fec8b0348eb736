// CSV, TSV and other tables of numbers. One pass checks every cell and finds the type and shape,
// and another stores the values, so the text is never held in memory.
#include <algorithm>
#include <functional>

#include "io/base/message.hpp"
#include "io/formats/reader.hpp"
#include "io/formats/text_columns.hpp"
#include "io/formats/text_number.hpp"
#include "io/formats/text_rows.hpp"

namespace yoke::io {
namespace {

struct Cell {
  std::uint64_t row;
  std::size_t column;
  std::string_view text;
  Number number;
};

/// Goes through a table's cells in order, and refuses any that is missing, extra or not a number.
class TableScan {
 public:
  TableScan(const Source& source, const Dialect& dialect)
      : reader_(source, dialect.first_row), dialect_(dialect) {}

  /// Returns the table's shape.
  std::vector<std::uint64_t> run(const std::function<void(const Cell&)>& visit) {
    std::uint64_t rows = 0;
    while (reader_.next(row_)) {
      split_cells(row_.text, dialect_.separator, cells_);
      // Where the labels are not read, nothing else would keep it from being counted.
      if (rows != 0 && (dialect_.index_columns != 0 || !dialect_.columns.empty()) &&
          is_total_row(cells_)) {
        total_row = row_.number;
        continue;
      }
      std::fill_n(cells_.begin(), std::min(dialect_.index_columns, cells_.size()), "");
      if (rows == 0) take_columns();
      if (!dialect_.columns.empty()) check_chosen_columns();
      for (const std::size_t index : columns_) {
        if (index < cells_.size()) visit({row_.number, index + 1, cells_[index], number_at(index)});
      }
      if (dialect_.columns.empty()) check_columns();
      ++rows;
    }
    return {rows, columns_.size()};
  }

  std::uint64_t total_row = 0;  ///< The last that was left out as one, or 0.

 private:
  static bool is_filled(std::string_view cell) { return !cell.empty(); }

  /// The first row sets the columns. Those on either side of them must stay empty.
  void take_columns() {
    first_row_ = row_.number;
    first_row_cells_ = cells_.size();
    end_ = filled_width(cells_);
    begin_ = std::min<std::size_t>(std::ranges::find_if(cells_, is_filled) - cells_.begin(), end_);
    columns_ = dialect_.columns;
    for (std::size_t index = begin_; index < end_ && dialect_.columns.empty(); ++index) {
      columns_.push_back(index);
    }
  }

  /// A cell too many, or too few between spaces, would move the columns.
  void check_chosen_columns() const {
    if (filled_width(cells_) > first_row_cells_) refuse_ragged(first_row_cells_);
    if (cells_.size() <= std::ranges::max(columns_) ||
        (dialect_.separator == ' ' && cells_.size() != first_row_cells_)) {
      refuse_ragged(cells_.size());
    }
  }

  void check_columns() const {
    for (std::size_t index = 0; index < cells_.size(); ++index) {
      if ((index >= begin_ && index < end_) || cells_[index].empty()) continue;
      if (index >= first_row_cells_) refuse_ragged(index);
      refuse_cell(first_row_, index + 1, "the cell is empty" + header_hint(first_row_));
    }
    if (cells_.size() < end_) refuse_ragged(cells_.size());
    if (end_ == 0)
      refuse_cell(row_.number, dialect_.index_columns + 1,
                  "the cell is empty" + header_hint(row_.number));
  }

  [[noreturn]] void refuse_ragged(std::size_t index) const {
    const bool one_column = dialect_.separator == ',' && std::max(cells_.size(), end_) == 2;
    refuse_cell(
        row_.number, index + 1,
        fmt::format("the rows are ragged: this one ends at column {}, but row {} at column {}{}",
                    cells_.size(), first_row_, end_,
                    one_column ? "; if the commas are decimal marks, give --decimal ," : ""));
  }

  [[nodiscard]] Number number_at(std::size_t index) const {
    const std::string_view cell = cells_[index];
    if (const std::optional<Number> number = parse_number(cell, dialect_.decimal)) return *number;
    std::string problem = cell.empty() ? "the cell is empty" : excerpt(cell) + " is not a number";
    if (is_number(cell))
      problem += fmt::format(" where the decimal mark is '{}'", dialect_.decimal);
    refuse_cell(row_.number, index + 1, problem + header_hint(row_.number));
  }

  [[nodiscard]] std::string header_hint(std::uint64_t row) const {
    if (row != first_row_) return "";
    // To skip one more row would only move a column's fault down.
    if (dialect_.rows_were_skipped) return "; --columns can leave a column out";
    return fmt::format("; if the row is a header, give --skip-rows {}", row);
  }

  RowReader reader_;
  Dialect dialect_;
  Row row_;
  Cells cells_;
  std::vector<std::size_t> columns_;
  std::uint64_t first_row_ = 0;
  std::size_t first_row_cells_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

/// The first cell with some flaw, which is a fault only if the rest of the table makes it one.
class DeferredError {
 public:
  void note(const Cell& cell) {
    if (row_ != 0) return;
    row_ = cell.row;
    column_ = cell.column;
    text_ = excerpt(cell.text);
  }

  void refuse_if_noted(std::string_view problem) const {
    if (row_ != 0) refuse_cell(row_, column_, fmt::format("{} {}", text_, problem));
  }

 private:
  std::uint64_t row_ = 0;
  std::size_t column_ = 0;
  std::string text_;
};

void store(const Cell& cell, DType dtype, void* to) {
  if (!cell.number.value.store(dtype, to)) {
    refuse_cell(cell.row, cell.column,
                fmt::format("{} does not fit {}", excerpt(cell.text), name(dtype)));
  }
}

Layout find_layout(const Source& source, Dialect& dialect, const ReadOptions& options) {
  bool all_whole = true;
  // Thousands marks are believed once a cell such as 1,234.5 or 1,234,567 proves them.
  bool grouping_known = options.decimal.has_value();
  DeferredError grouped;
  DeferredError too_wide;
  TableScan scan(source, dialect);
  std::vector<std::uint64_t> shape = scan.run([&](const Cell& cell) {
    if (std::uint64_t unused = 0; options.dtype) store(cell, *options.dtype, &unused);
    all_whole = all_whole && cell.number.whole;
    if (all_whole && !cell.number.value.to<std::int64_t>()) too_wide.note(cell);
    if (cell.number.grouped && !grouping_known) {
      grouping_known = !parse_number(cell.text, other_mark(dialect.decimal));
      grouped.note(cell);
    }
  });
  if (scan.total_row != 0) {
    dialect.notes.push_back(
        fmt::format("rows of totals, such as row {}, are left out", scan.total_row));
  }
  if (!grouping_known) {
    grouped.refuse_if_noted(
        "is ambiguous: its mark may be decimal or divide thousands; give --decimal . or --decimal "
        ",");
  }
  if (all_whole && !options.dtype) {
    too_wide.refuse_if_noted("does not fit i64; give --dtype u64, or --dtype f64 to round it");
  }
  return {options.dtype.value_or(all_whole ? DType::i64 : DType::f64), std::move(shape)};
}

class TextReader final : public Reader {
 public:
  TextReader(const Source& source, Dialect dialect, const ReadOptions& options)
      : Reader(find_layout(source, dialect, options)), source_(source), dialect_(dialect) {
    remarks.notes = dialect.notes;
  }

  [[nodiscard]] Nodata nodata(std::uint64_t /*page*/) const override { return {dialect_.nodata}; }

  void read_page(std::uint64_t /*page*/, std::byte* to) const override {
    const std::size_t size = size_of(layout().dtype);
    const std::byte* const end = to + layout().bytes();
    const auto shape = TableScan(source_, dialect_).run([&](const Cell& cell) {
      if (to == end) return;
      store(cell, layout().dtype, to);
      to += size;
    });
    if (shape != layout().shape) refuse("it changed while it was being read");
  }

 private:
  Source source_;
  Dialect dialect_;
};

}  // namespace

std::unique_ptr<Reader> open_text(const Source& source, const ReadOptions& options) {
  return std::make_unique<TextReader>(source, find_dialect(source, options), options);
}

}  // namespace yoke::io

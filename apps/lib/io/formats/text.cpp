// CSV, TSV and other tables of numbers. One pass checks every cell and finds the type and shape,
// and another stores the values, so the text is never held in memory.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "io/base/message.hpp"
#include "io/formats/headings.hpp"
#include "io/formats/reader.hpp"
#include "io/formats/text_number.hpp"

namespace yoke::io {
namespace {

struct TableCell {
  std::uint64_t row;
  std::size_t column;  ///< From 0.
  std::string_view text;
  std::optional<Number> number;  ///< None if it is missing.

  [[nodiscard]] std::string fault(std::string_view problem) const {
    return fmt::format("row {}, column {}: {} {}", row, column + 1, excerpt(text), problem);
  }
};

/// Goes through a table's cells in order, and refuses a ragged row or a cell that is no value.
class TableScan {
 public:
  TableScan(const Source& source, const Dialect& dialect,
            const std::function<void(const TableCell&)>& visit)
      : reader(source, dialect.top.back().number),
        dialect_(dialect),
        width_(cells_of(dialect.top.back().text, dialect.separator).size()),
        needed_(std::max(dialect.separator == ' ' ? width_ : 0,
                         std::ranges::max(dialect.columns) + 1)) {
    check_comments(dialect.top.back());
    while (reader.next(row_)) {
      check_comments(row_);
      split_cells(row_.text, dialect.separator, cells_);
      check_width();
      adds_up_ = false;
      // Inside the table, a line of bare separators is a row of missing values.
      if (rows == 0 && dialect.top.size() > 1) row_.empty_above = dialect.top.back().empty_above;
      for (; row_.empty_above != 0 && width_ > 1 && dialect.separator != ' '; --row_.empty_above) {
        for (const std::size_t column : dialect.columns) {
          visit({row_.number - row_.empty_above, column, "", std::nullopt});
        }
        ++rows;
      }
      for (const std::size_t column : dialect.columns) visit(cell_in(column));
      ++rows;
      if (has_labels) check_total();
    }
    check_comments(row_);
    if (total_if_last_ != 0) refuse_total(total_if_last_);
    has_empty_ends =
        row_.empty_above != 0 || (dialect.top.size() == 1 && dialect.top[0].empty_above != 0);
  }

  RowReader reader;
  std::uint64_t rows = 0;
  bool has_labels = false;      ///< Some cell outside the columns is filled.
  bool has_empty_ends = false;  ///< Lines of bare separators were skipped above or below it.

 private:
  void check_width() {
    std::size_t fault = cells_.size() < needed_ ? cells_.size() + 1 : 0;
    for (std::size_t column = 0; cells_.size() != dialect_.columns.size() && column < cells_.size();
         ++column) {
      if (cells_[column].empty() || is_read(column)) continue;
      has_labels = true;
      const std::size_t room = dialect_.columns_were_given ? width_ : dialect_.index_columns;
      if (column >= room && fault == 0) fault = column + 1;
    }
    if (fault == 0) return;
    refuse_cell(
        row_.number, fault,
        fmt::format("the rows are ragged: this one ends at column {}, but row {} at column {}",
                    cells_.size(), dialect_.top.back().number, needed_));
  }

  [[nodiscard]] bool is_read(std::size_t column) const {
    return dialect_.columns_were_given ? std::ranges::count(dialect_.columns, column) != 0
                                       : std::ranges::binary_search(dialect_.columns, column);
  }

  /// In a first column of labels, a '#' may start a label such as #ff0000, and not a comment.
  void check_comments(const TextRow& row) const {
    if (row.comments.empty() || is_read(0)) return;
    const bool is_numbered = is_number(cells_of(dialect_.top.back().text, dialect_.separator)[0]);
    for (const std::string& comment : row.comments) {
      const std::string line = '#' + comment;
      const Cells cells = cells_of(line, dialect_.separator);
      const auto cell = [&](std::size_t column) { return cells[column]; };
      const bool is_row = cells.size() >= needed_ && filled_width(cells) <= width_ &&
                          std::ranges::all_of(dialect_.columns, is_value, cell) &&
                          std::ranges::any_of(dialect_.columns, is_number, cell);
      if (!is_row || (is_numbered && (cells[0] == "#" || is_number(cells[0].substr(1))))) continue;
      refuse(
          "the line {} may be a comment or data; put its first cell in quotes if it is data, or "
          "delete it",
          excerpt(line));
    }
  }

  /// A total would be counted twice, and nothing proves that a row is one, so a likely one is
  /// refused. A weak sign, such as a missing label, counts only if the row adds up those above it.
  void check_total() {
    const auto is_total = [](std::string_view text) {
      constexpr std::array<std::string_view, 5> words{"total", "totals", "subtotal", "grand total",
                                                      "sum"};
      return std::ranges::count(words, lower_case(text.substr(0, text.find(':')))) != 0;
    };
    const auto mentions_total = [&](std::string_view text) {
      return std::ranges::any_of(cells_of(text, ' '), is_total);
    };
    const auto first = std::ranges::find_if_not(cells_, &std::string_view::empty);
    const std::string_view label = first != cells_.end() ? *first : "";
    if (is_total(label) || (adds_up_ && std::ranges::any_of(cells_, mentions_total)))
      refuse_total(row_.number);
    // pandas labels its margins "All", and they may be means.
    const bool is_likely = label == "All" || (adds_up_ && !is_read(0) && cells_[0].empty());
    total_if_last_ = is_likely ? row_.number : 0;
  }

  [[noreturn]] static void refuse_total(std::uint64_t row) {
    refuse("row {} may be a total of the others; delete it if it is, or give it another label",
           row);
  }

  TableCell cell_in(std::size_t column) {
    const std::string_view text = cells_[column];
    const TableCell cell{row_.number, column, text, parse_number(text, dialect_.decimal)};
    if (cell.number && has_labels) {
      const double value = cell.number->value.to<double>().value_or(0);
      // The cells may have been rounded after they were added.
      adds_up_ |= rows > 1 && std::abs(value - sums_[column]) < 0.01 * std::abs(value);
      sums_[column] += value;
    }
    if (cell.number || is_missing(text)) return cell;
    std::string problem = "is not a number";
    if (is_number(text))
      problem += fmt::format(" where the decimal mark is '{}'", dialect_.decimal);
    if (rows == 0) {
      // To skip one more row would only move a column's fault down.
      problem += dialect_.rows_were_skipped
                     ? "; --columns can leave a column out"
                     : fmt::format("; if the row is a header, give --skip-rows {}", cell.row);
    }
    refuse("{}", cell.fault(problem));
  }

  const Dialect& dialect_;
  std::size_t width_;   ///< The cells of the first row.
  std::size_t needed_;  ///< The fewest that a row may have.
  TextRow row_;
  Cells cells_;
  std::vector<double> sums_ = std::vector<double>(needed_);
  bool adds_up_ = false;  ///< A cell of this row is the sum of those above it.
  std::uint64_t total_if_last_ = 0;
};

/// The digits before any exponent, without the zeros at either end.
std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eEdD")));
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

/// A missing value becomes NaN, or 0 in an integer type.
void store(const TableCell& cell, DType dtype, void* to) {
  const Scalar value = cell.number ? cell.number->value : is_float(dtype) ? Scalar(NAN) : Scalar(0);
  if (!value.store(dtype, to))
    refuse("{}", cell.fault(fmt::format("does not fit {}", name(dtype))));
}

/// What the first pass learns. A fault is that of the first such cell, and counts only if the rest
/// of the table makes it one.
struct TableSurvey {
  TableSurvey(const Source& source, const Dialect& dialect, const ReadOptions& options)
      : grouping_known(options.decimal.has_value()) {
    fractional.resize(std::ranges::max(dialect.columns) + 1);
    const TableScan scan(source, dialect, [&](const TableCell& cell) {
      if (std::uint64_t unused = 0; options.dtype) store(cell, *options.dtype, &unused);
      take(cell, dialect.decimal);
    });
    has_empty_ends = scan.has_empty_ends;
    has_labels = scan.has_labels;
    comments = scan.reader.comments;
    if (!grouping_known && !grouped.empty()) refuse("{}", grouped);
    // Only a command that leaves the missing values out can do without NaN.
    as_nan = !missing.empty() && !options.skip_nodata && !options.masked;
    const bool is_whole = !as_nan && std::ranges::count(fractional, true) == 0;
    layout = {options.dtype.value_or(is_whole ? DType::i64 : DType::f64),
              {scan.rows, dialect.columns.size()}};
    if (as_nan && !is_float(layout.dtype))
      refuse("{}, which {} cannot hold", missing, name(layout.dtype));
    const std::string& fault = is_whole ? too_wide : rounded;
    if (!options.dtype && !fault.empty()) refuse("{}", fault);
  }

  void take(const TableCell& cell, char decimal) {
    skips_lines |= last_row != 0 && cell.row > last_row + 1;
    last_row = cell.row;
    if (!cell.number) {
      if (missing.empty()) missing_text = cell.text;
      if (missing.empty()) missing = cell.fault("is a missing value");
      return;
    }
    const auto& [value, whole, has_groups] = *cell.number;
    if (!whole) fractional[cell.column] = true;
    has_codes |= whole && cell.text.size() > 1 && cell.text[0] == '0';
    // No other number ends as "nan", "NaN" or "nan(ind)" does.
    has_nan =
        has_nan || cell.text.back() == 'n' || cell.text.back() == 'N' || cell.text.back() == ')';
    // Any number of up to 15 digits fits both types.
    if (whole && cell.text.size() > 15) check_size(cell, value);
    // Thousands marks are believed once a cell such as 1,234.5 or 1,234,567 proves them.
    if (!has_groups || grouping_known) return;
    grouping_known = !parse_number(cell.text, other_mark(decimal));
    if (!grouped.empty()) return;
    grouped = cell.fault(
        "is ambiguous: its mark may be decimal or divide thousands; give --decimal . or --decimal "
        ",");
  }

  void check_size(const TableCell& cell, const Scalar& value) {
    if (too_wide.empty() && !value.to<std::int64_t>()) {
      too_wide = cell.fault("does not fit i64; give --dtype u64, or --dtype f64 to round it");
    }
    const Scalar real = value.to<double>().value_or(0);
    const bool is_exact = !value.is_float() &&
                          real.to<std::int64_t>() == value.to<std::int64_t>() &&
                          real.to<std::uint64_t>() == value.to<std::uint64_t>();
    if (!rounded.empty() || is_exact) return;
    rounded = cell.fault(
        "would be rounded, since other cells make the table f64; give --columns to read its column "
        "alone, or --dtype f64 to round it");
  }

  Layout layout;
  std::vector<bool> fractional;                     ///< For each column of the file.
  std::string missing, grouped, too_wide, rounded;  ///< Faults.
  std::string missing_text;
  bool grouping_known;
  bool has_nan = false, as_nan = false, has_labels = false;
  bool has_codes = false;  ///< Such as the postal code 01234.
  bool has_empty_ends = false, skips_lines = false;
  std::uint64_t last_row = 0, comments = 0;
};

class TextReader final : public Reader {
 public:
  TextReader(Source source, const Dialect& dialect, const TableSurvey& survey)
      : Reader(survey.layout), source_(std::move(source)), dialect_(dialect), survey_(survey) {
    if (dialect.index_columns != 0) {
      remarks.notes.push_back(
          fmt::format("column {} has no name, so it is taken for the row index and left out; "
                      "--columns overrides that",
                      dialect.index_columns));
    }
    if (survey.as_nan) remarks.notes.push_back(survey.missing + "; such cells are read as NaN");
  }

  [[nodiscard]] Nodata nodata(std::uint64_t /*page*/) const override {
    return {.value = dialect_.nodata, .has_gaps = !survey_.missing.empty()};
  }

  void read_page(std::uint64_t /*page*/, std::byte* to) const override {
    const DType dtype = layout().dtype;
    for_each([&](const TableCell& cell, std::uint64_t at) {
      store(cell, dtype, to + at * size_of(dtype));
    });
  }

  [[nodiscard]] HostArray read_mask(std::uint64_t /*page*/) const override {
    HostArray mask({DType::u8, layout().shape});
    auto* const flags = static_cast<std::uint8_t*>(mask.view().data);
    for_each([&](const TableCell& cell, std::uint64_t at) { flags[at] = cell.number ? 1 : 0; });
    return mask;
  }

  [[nodiscard]] Metadata metadata() const override {
    Metadata metadata = headings_of(source_, dialect_);
    Metadata::Table& table = metadata.table;
    if (!survey_.missing.empty() && !survey_.has_nan) table.missing = survey_.missing_text;
    for (const std::size_t column : dialect_.columns)
      table.whole.push_back(!survey_.fractional[column]);
    if (survey_.comments != 0) metadata.lose("the comments among its rows");
    if (survey_.has_labels) metadata.lose("its index or its other columns");
    if (survey_.has_empty_ends || (survey_.skips_lines && survey_.comments == 0))
      metadata.lose("its empty rows");
    if (survey_.has_codes) metadata.lose("the leading zeros of its numbers");
    if (!survey_.missing.empty() && survey_.has_nan)
      metadata.lose("the difference between its missing values and NaN");
    return metadata;
  }

  [[nodiscard]] bool rounds() const override {
    if (!is_float(layout().dtype)) return false;
    bool found = false;
    for_each([&](const TableCell& cell, std::uint64_t /*at*/) {
      const std::string digits = significant_digits(cell.text);
      if (found || !cell.number || digits.empty()) return;
      double held = cell.number->value.to<double>().value_or(0);
      if (layout().dtype == DType::f32) held = static_cast<float>(held);
      // No double has more digits than this.
      const std::size_t decimals = std::min<std::size_t>(digits.size() - 1, 767);
      found = digits != significant_digits(fmt::format("{:.{}e}", held, decimals));
    });
    return found;
  }

 private:
  template <class Use>
  void for_each(Use use) const {
    const std::uint64_t size = layout().size();
    std::uint64_t at = 0;
    const TableScan scan(source_, dialect_, [&](const TableCell& cell) {
      if (at < size) use(cell, at++);
    });
    if (scan.rows != layout().shape[0]) refuse("it changed while it was being read");
  }

  Source source_;
  Dialect dialect_;
  TableSurvey survey_;
};

}  // namespace

std::unique_ptr<Reader> open_text(const Source& source, const ReadOptions& options) {
  const Dialect dialect = find_dialect(source, options);
  return std::make_unique<TextReader>(source, dialect, TableSurvey(source, dialect, options));
}

}  // namespace yoke::io

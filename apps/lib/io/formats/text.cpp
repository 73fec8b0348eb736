// CSV, TSV and other tables of numbers. Opening one checks and parses every cell, which gives the
// type and the shape. If the values are too many to keep, each read parses them again.
#include <algorithm>
#include <thread>
#include <utility>

#include "io/base/message.hpp"
#include "io/formats/headings.hpp"
#include "io/formats/nodata.hpp"
#include "io/formats/reader.hpp"
#include "io/formats/text_number.hpp"
#include "io/formats/text_table.hpp"

namespace yoke::io {
namespace {

/// The digits before any exponent, without the zeros at either end.
std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eEdD")));
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

/// A table that has been through its first pass.
struct OpenTable {
  OpenTable(Source file, TablePlan wanted, TablePass how, const std::shared_ptr<KeptValues>& store)
      : source(std::move(file)), plan(std::move(wanted)), pass(how), facts(plan), kept(store) {
    for (std::size_t array = 0; array < plan.arrays.size(); ++array)
      kept_as.push_back(store->open_array());
    facts = scan_table(source, plan, pass, [&](std::span<const CellValues> values) {
      for (std::size_t array = 0; array < values.size(); ++array)
        store->append(kept_as[array], values[array]);
    });
  }

  Source source;
  TablePlan plan;
  TablePass pass;
  TableFacts facts;
  std::shared_ptr<const KeptValues> kept;
  std::vector<std::size_t> kept_as;  ///< For each array.
};

/// With `as_nan`, the type must hold NaN.
Layout array_layout(const OpenTable& table, std::size_t array, bool as_nan) {
  const auto& [columns, given] = table.plan.arrays[array];
  const ArrayFacts& facts = table.facts.arrays[array];
  const bool is_whole = !as_nan && std::ranges::count(facts.fractional, 1) == 0;
  const DType dtype = given.value_or(is_whole ? DType::i64 : DType::f64);
  if (as_nan && !is_float(dtype)) refuse("{}, which {} cannot hold", facts.missing, name(dtype));
  const std::string& fault = is_whole ? facts.too_wide : facts.rounded;
  if (!given && !fault.empty()) refuse("{}", fault);
  return {dtype, {table.facts.rows, columns.size()}};
}

/// One array of a table.
class TextReader final : public Reader {
 public:
  /// Only a caller that `leaves_out` the missing values can do without NaN.
  TextReader(const std::shared_ptr<const OpenTable>& table, std::size_t array, bool leaves_out)
      : Reader(array_layout(*table, array,
                            !leaves_out && !table->facts.arrays[array].missing.empty())),
        table_(table),
        array_(array),
        facts_(table->facts.arrays[array]),
        dialect_(table->plan.dialect) {
    dialect_.columns = table->plan.arrays[array].columns;
    if (array == 0 && dialect_.index_columns != 0) {
      remarks.notes.push_back(
          fmt::format("column {} has no name, so it is taken for the row index and left out; "
                      "--columns overrides that",
                      dialect_.index_columns));
    }
    if (!leaves_out && !facts_.missing.empty())
      remarks.notes.push_back(facts_.missing + "; such cells are read as NaN");
  }

  [[nodiscard]] Nodata nodata(std::uint64_t /*page*/) const override {
    return {.value = find_nodata(dialect_), .has_gaps = !facts_.missing.empty()};
  }

  void read_page(std::uint64_t /*page*/, std::byte* to) const override {
    const DType dtype = layout().dtype;
    for_each([&](const CellValues& values, std::uint64_t first) {
      values.store(dtype, to + first * size_of(dtype));
    });
  }

  [[nodiscard]] HostArray read_mask(std::uint64_t /*page*/) const override {
    HostArray mask({DType::u8, layout().shape});
    auto* const flags = static_cast<std::byte*>(mask.view().data);
    for_each([&](const CellValues& values, std::uint64_t first) {
      values.store_presence(flags + first);
    });
    return mask;
  }

  [[nodiscard]] Metadata metadata() const override {
    const TableFacts& whole = table_->facts;
    Metadata metadata = headings_of(table_->source, dialect_);
    Metadata::Table& table = metadata.table;
    if (!facts_.missing.empty() && !facts_.has_nan) table.missing = facts_.missing_text;
    for (const std::uint8_t fractional : facts_.fractional) table.whole.push_back(fractional == 0);
    if (whole.comments != 0) metadata.lose("the comments among its rows");
    if (whole.has_labels || table_->plan.columns.size() > dialect_.columns.size())
      metadata.lose("its index or its other columns");
    if (whole.has_empty_ends || (whole.skips_lines && whole.comments == 0))
      metadata.lose("its empty rows");
    if (facts_.has_codes) metadata.lose("the leading zeros of its numbers");
    if (!facts_.missing.empty() && facts_.has_nan)
      metadata.lose("the difference between its missing values and NaN");
    return metadata;
  }

  [[nodiscard]] bool rounds() const override {
    if (!is_float(layout().dtype)) return false;
    RowReader reader(table_->source, dialect_.top.back().number);
    Cells cells;
    for (TextRow row; reader.next(row);) {
      split_cells(row.text, dialect_.separator, cells);
      for (const std::size_t column : dialect_.columns) {
        if (column < cells.size() && is_rounded(cells[column])) return true;
      }
    }
    return false;
  }

 private:
  [[nodiscard]] bool is_rounded(std::string_view cell) const {
    const std::optional<Number> number = parse_number(cell, dialect_.decimal);
    const std::string digits = significant_digits(cell);
    if (!number || digits.empty()) return false;
    double held = number->value.to<double>().value_or(0);
    if (layout().dtype == DType::f32) held = static_cast<float>(held);
    // No double has more digits than this.
    const std::size_t decimals = std::min<std::size_t>(digits.size() - 1, 767);
    return digits != significant_digits(fmt::format("{:.{}e}", held, decimals));
  }

  /// Gives `use` all the values, on any threads.
  void for_each(const UseValues& use) const {
    if (table_->kept->for_each(table_->kept_as[array_], table_->pass.threads, use)) return;
    std::uint64_t first = 0;
    const auto take = [&](const CellValues& values) {
      if (first + values.size() <= layout().size()) use(values, first);
      first += values.size();
    };
    // The file may have changed, so each value is checked against the type. Any fits an f64.
    TablePlan plan = table_->plan;
    plan.arrays[array_].dtype =
        layout().dtype == DType::f64 ? std::nullopt : std::optional(layout().dtype);
    scan_table(table_->source, plan, table_->pass,
               [&](std::span<const CellValues> values) { take(values[array_]); });
    if (first != layout().size()) refuse("it changed while it was being read");
  }

  std::shared_ptr<const OpenTable> table_;
  std::size_t array_;
  const ArrayFacts& facts_;
  Dialect dialect_;  ///< With the columns of this array.
};

/// Unless the decimal mark is given, it tries the usual one. The cell that would set the other mark
/// cannot be read with that, so only a refusal calls for a search.
std::shared_ptr<const OpenTable> open_table(const Source& source, TablePlan plan, TablePass pass,
                                            bool knows_decimal,
                                            const std::shared_ptr<KeptValues>& kept) {
  try {
    return std::make_shared<OpenTable>(source, plan, pass, kept);
  } catch (const InvalidArgument&) {
    const char tried = plan.dialect.decimal;
    if (!knows_decimal) plan.dialect.decimal = find_decimal(source, plan.dialect, plan.columns);
    if (plan.dialect.decimal == tried) throw;
  }
  return std::make_shared<OpenTable>(source, plan, pass, kept);
}

}  // namespace

std::unique_ptr<Reader> open_text(const Source& source, const ReadOptions& options,
                                  const std::shared_ptr<KeptValues>& kept,
                                  std::size_t chunk_bytes) {
  const Dialect dialect = find_dialect(source, options);
  std::vector<TableArray> arrays{{dialect.columns, options.dtype}};
  for (const auto& [other, column] : dialect.other_columns)
    arrays.push_back({{column}, options.other_columns[other].dtype});
  const unsigned threads =
      options.threads != 0 ? options.threads : std::thread::hardware_concurrency();
  const std::shared_ptr<const OpenTable> table =
      open_table(source, {dialect, arrays}, {std::max(threads, 1U), chunk_bytes},
                 options.decimal.has_value(), kept);
  const TableFacts& facts = table->facts;
  if (!options.decimal && !facts.proves_grouping && !facts.grouped.empty())
    refuse("{}", facts.grouped);

  auto reader = std::make_unique<TextReader>(table, 0, options.skip_nodata || options.masked);
  std::size_t array = 0;
  for (const auto& [other, column] : dialect.other_columns) {
    const auto own = std::make_shared<TextReader>(table, ++array, options.masked);
    own->remarks.declared_nodata = declared_nodata(*own);
    reader->other_columns[other] = own;
  }
  return reader;
}

}  // namespace yoke::io

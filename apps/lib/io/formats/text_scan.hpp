// Checks and parses the rows of one chunk of a table, with no need of the chunks before it.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "io/formats/text_dialect.hpp"
#include "io/formats/text_values.hpp"

namespace yoke::io {

/// Columns of a table that make one array.
struct TableArray {
  std::vector<std::size_t> columns;  ///< From 0.
  std::optional<DType> dtype;        ///< If it has one, a cell that does not fit it is refused.
};

/// What is to be read of a table, and what each row must have for that.
struct TablePlan {
  TablePlan(Dialect found, std::vector<TableArray> wanted);

  [[nodiscard]] bool is_read(std::size_t column) const {
    return column < read_columns.size() && read_columns[column];
  }
  /// In a first column of labels, a '#' may start a label such as #ff0000, and not a comment.
  void check_comments(const TextRow& row) const;

  Dialect dialect;
  std::vector<TableArray> arrays;
  std::vector<std::size_t> columns;  ///< Those of all the arrays.
  std::vector<bool> read_columns;
  std::size_t width;       ///< The cells of the first row.
  std::size_t needed = 0;  ///< The fewest that a row may have.
};

/// What some rows tell of an array. A fault is that of the first such cell, and counts only if the
/// rest of the table makes it one.
struct ArrayFacts {
  void merge(const ArrayFacts& next);

  std::vector<std::uint8_t> fractional{};        ///< For each of its columns.
  std::string missing{}, too_wide{}, rounded{};  ///< Faults.
  std::string missing_text{};
  bool has_nan = false;
  bool has_codes = false;  ///< Such as the postal code 01234.
};

/// The same for a table.
struct TableFacts {
  /// Those of no rows.
  explicit TableFacts(const TablePlan& plan);
  void merge(const TableFacts& next);
  /// Takes in so many rows, on the lines from `first` to `last`.
  void add_rows(std::uint64_t count, std::uint64_t first, std::uint64_t last);

  std::vector<ArrayFacts> arrays;
  std::uint64_t rows = 0, comments = 0;
  std::uint64_t first_line = 0, last_line = 0;  ///< Those of its first and last rows.
  std::string grouped;                          ///< A fault, unless `proves_grouping`.
  bool proves_grouping = false;
  bool has_labels = false;  ///< Some cell outside the columns is filled.
  bool skips_lines = false;
  bool has_empty_ends = false;  ///< Lines of bare separators were skipped above or below it.
};

struct ChunkScan {
  /// The rows from this one to the next such are on consecutive lines.
  struct Place {
    std::uint64_t row, line;
  };

  explicit ChunkScan(const TablePlan& plan) : facts(plan), values(plan.arrays.size()) {}

  /// Reads these two, and replaces all the rest.
  void scan(const TablePlan& plan);
  TextChunk chunk;
  RowSoFar before;  ///< How the chunk before it ended.

  TableFacts facts;
  std::vector<CellValues> values;  ///< For each array.
  std::vector<Place> places;
  std::uint64_t unlabelled = 0;    ///< The rows before the first that has a label, if one has.
  std::string last_label;          ///< The start of the first filled cell of the last row.
  bool last_starts_empty = false;  ///< Whether that is not its first cell.
  std::exception_ptr fault;        ///< That of the row after `facts.rows`, where the scan ended.
  RowSoFar after;
};

}  // namespace yoke::io

// Works out how a table is written: its separator, its decimal mark and where its numbers start.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/input_file.hpp"
#include "io/formats/text_rows.hpp"

namespace yoke::io {

struct Dialect {
  char separator = ',';  ///< As split_cells takes it.
  char decimal = '.';
  /// The titles and headers, and last the first row of data.
  std::vector<TextRow> top{};
  std::vector<std::size_t> columns{};  ///< Those to read, from 0.
  bool columns_were_given = false;     ///< If not, all others but the index must be empty.
  bool rows_were_skipped = false;      ///< By the user.
  bool is_esri = false;                ///< The titles are the header of an ESRI grid.
  std::size_t index_columns = 0;
  /// The columns that ReadOptions::other_columns name, by their places in that list.
  std::map<std::size_t, std::size_t> other_columns{};
};

/// Throws InvalidArgument where the file could be read in two ways. Unless the decimal mark is
/// given, it is the usual one: the comma where semicolons divide cells, and elsewhere the point.
Dialect find_dialect(const Source& source, const ReadOptions& options);

/// That of the first cell in `columns` that reads with only one mark, or else the dialect's.
char find_decimal(const Source& source, const Dialect& dialect,
                  std::span<const std::size_t> columns);

/// As the notes or the comments above the table declare it.
std::optional<Scalar> find_nodata(const Dialect& dialect);

/// Rows and columns count from 1.
[[noreturn]] void refuse_cell(std::uint64_t row, std::size_t column, std::string_view problem);

}  // namespace yoke::io

// Works out how a table is written: its separator, its decimal mark and where its numbers start.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/input_file.hpp"
#include "io/formats/source.hpp"

namespace yoke::io {

struct Dialect {
  char separator = ',';  ///< As split_cells takes it.
  char decimal = '.';
  std::uint64_t first_row = 1;     ///< The first row of numbers, or one that is meant to be.
  bool rows_were_skipped = false;  ///< By the user.
  /// Those to read, from 0. If there are none, it is all that the first row fills, after the index.
  std::vector<std::size_t> columns{};
  std::size_t index_columns = 0;
  std::optional<Scalar> nodata{};
  std::vector<std::string> notes{};
};

/// Throws InvalidArgument where the file could be read in two ways.
Dialect find_dialect(const Source& source, const ReadOptions& options);

/// Rows and columns count from 1.
[[noreturn]] void refuse_cell(std::uint64_t row, std::size_t column, std::string_view problem);

}  // namespace yoke::io

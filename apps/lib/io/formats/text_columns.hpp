// Which columns of a table are its data: not its index or its labels, or those that the user names.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/formats/text_dialect.hpp"
#include "io/formats/text_rows.hpp"

namespace yoke::io {

/// The first rows of a file, cut into cells. Columns count from 0.
struct TableHead {
  std::span<const Row> rows;
  char separator;
  std::vector<Cells> cells;

  TableHead(std::span<const Row> head, char its_separator);
};

/// One past the last cell that is not empty.
std::size_t filled_width(const Cells& cells);

/// Whether its label says that it adds up other rows.
bool is_total_row(const Cells& cells);

/// Whether the cells are whole numbers, each one more than the last, and are at least two.
bool counts_up(std::span<const std::string_view> cells);

/// Those that hold text in the last row, and a number in none. Empty if no column holds numbers.
std::vector<std::size_t> label_columns(const TableHead& head);

struct ChosenColumns {
  std::vector<std::size_t> columns;
  std::size_t earliest_row = 0;  ///< In the head: the data cannot start before it.
};

/// Finds each of --columns: by its number from 1, or by its name in a header or a comment.
ChosenColumns find_columns(const TableHead& head, std::span<const std::string> wanted);

/// Sets `dialect.index_columns` by the header above row `first`. Throws InvalidArgument for a
/// column of labels, and where the first column may or may not be an index.
void find_index(const TableHead& head, std::size_t first, Dialect& dialect);

}  // namespace yoke::io

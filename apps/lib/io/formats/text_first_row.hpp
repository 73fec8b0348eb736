// Where a table's data starts, below its titles, notes and header.
#pragma once

#include "io/formats/text_columns.hpp"

namespace yoke::io {

/// The index in `head` of the first row of numbers, or of a damaged one above it, which must then
/// be refused: to skip it would lose data in silence. It goes by the `chosen` columns, if there are
/// any.
std::size_t find_first_row(const TableHead& head, const ChosenColumns& chosen);

}  // namespace yoke::io

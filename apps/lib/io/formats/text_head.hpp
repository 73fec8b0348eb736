// The first rows of a table: where its data starts, and which of its columns are data.
#pragma once

#include <vector>

#include "io/formats/text_dialect.hpp"

namespace yoke::io {

/// Sets the dialect's rows and columns, by its separator. The data starts at `rows[first]` if that
/// is given. A damaged row counts as data and is refused later, since to skip it would lose data.
void read_head(const std::vector<TextRow>& rows, std::optional<std::size_t> first,
               const ReadOptions& options, Dialect& dialect);

}  // namespace yoke::io

// The titles, comments and header of a table, for a table that is made from it.
#pragma once

#include "io/base/metadata.hpp"
#include "io/formats/text_dialect.hpp"

namespace yoke::io {

Metadata headings_of(const Source& source, const Dialect& dialect);

}  // namespace yoke::io

// The well-known formats that yoke does not read. Taken for raw samples or for a table, their
// headers and compressed bytes would give a wrong result in silence.
#pragma once

#include <string_view>

namespace yoke::io {

/// Each throws InvalidArgument, with the format's name and what to do, if `head` begins such a
/// file.

void refuse_foreign_binary(std::string_view head);
void refuse_foreign_text(std::string_view head, std::string_view extension);

}  // namespace yoke::io

// Keeps a name that came from a user, a file or a plugin from breaking the file it is written into.
#pragma once

#include <string>
#include <string_view>

namespace yoke::detail {

/// `text` with a space for each control character and line break, and U+FFFD for each byte that is
/// not UTF-8.
std::string one_line(std::string_view text);

}  // namespace yoke::detail

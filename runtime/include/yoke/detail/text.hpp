// Keeps a name that came from a user, a file or a plugin from breaking the file it is written into.
#pragma once

#include <string>
#include <string_view>

namespace yoke::detail {

// In both, a byte that is not UTF-8 becomes U+FFFD.

/// `text` with a space for each control character and line break.
std::string one_line(std::string_view text);

/// `text` as a JSON string, quotes included.
std::string json_string(std::string_view text);

}  // namespace yoke::detail

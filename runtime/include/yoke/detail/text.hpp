// Keeps text that came from a user, a file or a plugin from breaking the file that it is written
// into, or from steering a terminal.
#pragma once

#include <string>
#include <string_view>

namespace yoke::detail {

/// For a file: `text` with a space for each control character and line break, and U+FFFD for each
/// byte that is not UTF-8.
std::string one_line(std::string_view text);

/// For a terminal: `text` with those spelt out, as \x1b or \u009b, but for the ASCII characters in
/// `kept`. JSON keeps its meaning, since the only ones that it holds raw get a \u escape.
std::string printable(std::string_view text, std::string_view kept = "");

}  // namespace yoke::detail

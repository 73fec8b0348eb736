// All that a program prints goes through here, so that no text of the user's can steer a terminal.
#pragma once

#include <string>
#include <string_view>

namespace yoke::cli {

/// These spell out each control character but a newline or a tab. The first throws Error if the
/// text cannot be written.
void print_out(std::string_view text);
void print_err(std::string_view text);

/// A name, or a message that may quote one, for use within a line. Its newlines and tabs are spelt
/// out too, so that it cannot pass for another line.
std::string shown(std::string_view text);

/// "yoke: CAUSE", as a line.
std::string complaint(std::string_view cause);

}  // namespace yoke::cli

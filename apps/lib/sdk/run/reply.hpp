// What a finished command leaves for main() to print.
#pragma once

#include <string>
#include <string_view>

namespace yoke::cli {

struct Reply {
  std::string out{};  ///< For stdout.
  std::string err{};  ///< For stderr.
  bool failed = false;
  int status = 0;  ///< Unless it is 0, the exit status.
};

// For text that is too large to keep for the reply.

/// Throws Error if it cannot be written.
void print_out(std::string_view text);
void print_err(std::string_view text);

}  // namespace yoke::cli

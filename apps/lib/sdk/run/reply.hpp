// What a finished command leaves for main() to print.
#pragma once

#include <string>

#include "sdk/base/terminal.hpp"

namespace yoke::cli {

inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_usage = 2;

struct Reply {
  std::string out{};  ///< For stdout.
  std::string err{};  ///< For stderr.
  bool failed = false;
  int status = 0;  ///< Unless it is 0, the exit status.
};

}  // namespace yoke::cli

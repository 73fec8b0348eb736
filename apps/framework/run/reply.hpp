// What a finished command leaves for main() to print.
#pragma once

#include <string>

namespace yoke::cli {

struct Reply {
  std::string out{};  ///< For stdout.
  std::string err{};  ///< For stderr.
  bool failed = false;
  int status = 0;  ///< Unless it is 0, the exit status.
};

}  // namespace yoke::cli

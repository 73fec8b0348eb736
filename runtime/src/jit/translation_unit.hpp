// Wraps a user's source in yoke's device-side task loop, or in a loop's kernel.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "yoke/jit.hpp"

namespace yoke::detail {

/// All that the compiler is given.
struct TranslationUnit {
  std::string file;
  std::string text;
  std::string kernel;  ///< A C++ expression that names the kernel.
  std::vector<JitHeader> headers;
  std::vector<std::string> options;
};

/// A C++ expression that names it.
std::string kernel_name(JitTarget target);
std::string kernel_name(const std::string& argument, LoopLaunch launch);

/// It compiles only if the source's body type has `body_size` bytes.
TranslationUnit translation_unit(const JitSource& source, std::size_t body_size,
                                 std::string kernel);

}  // namespace yoke::detail

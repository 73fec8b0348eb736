#pragma once

#include <string>
#include <vector>

#include "yoke/plugin.hpp"

namespace yoke::cli {

/// The commands of a shared library, which stays loaded for good. Throws InvalidArgument if it is
/// no plugin, or was built for another version of yoke.
std::vector<plugin::Command> load_plugin(const std::string& path);

}  // namespace yoke::cli

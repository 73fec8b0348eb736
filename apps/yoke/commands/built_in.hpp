#pragma once

#include <vector>

#include "yoke/plugin.hpp"

namespace yoke::cli {

/// Those of each yoke_command line in CMakeLists.txt.
std::vector<plugin::Command> built_in_commands();

}  // namespace yoke::cli

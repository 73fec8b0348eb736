// Between values and the words that a person types or reads.
#pragma once

#include <string>
#include <vector>

#include "yoke/arguments.hpp"

namespace yoke::cli {

using Words = std::vector<std::string>;

using plugin::names_of;
using plugin::split;

}  // namespace yoke::cli

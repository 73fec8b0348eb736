// Between values and the words that a person types or reads.
#pragma once

#include <string>
#include <vector>

#include "yoke/arguments.hpp"

namespace yoke::cli {

using Words = std::vector<std::string>;

Words split(const std::string& list, char separator);

using plugin::names_of;

}  // namespace yoke::cli

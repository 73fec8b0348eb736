#pragma once

#include <cstddef>
#include <vector>

#include "yoke/arguments.hpp"

namespace yoke::cli {

/// Those that each --axis lists, in that order and counted from 0, of an input with `count` axes.
std::vector<std::size_t> named_axes(const std::vector<plugin::Arguments>& lists,
                                    std::ptrdiff_t count);

}  // namespace yoke::cli

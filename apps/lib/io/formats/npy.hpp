// NumPy's .npy format: a magic string, a version, a Python dict, then the elements.
#pragma once

#include <string>
#include <string_view>

#include "io/base/array.hpp"

namespace yoke::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// All that goes before the elements of a little-endian, C-order array.
std::string npy_header(const Layout& layout);

}  // namespace yoke::io

// Carries an input's metadata over to a result.
#pragma once

#include <string>
#include <vector>

#include "io/base/metadata.hpp"

namespace yoke::io {

/// What a file in `format` would lack, such as "its georeference".
std::vector<std::string> losses(const Metadata& metadata, Format format);

}  // namespace yoke::io

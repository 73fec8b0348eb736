// Finds a file's format: by its content first, then by its extension.
#pragma once

#include <string>

#include "io/formats/input_file.hpp"
#include "io/formats/source.hpp"

namespace yoke::io {

/// In lower case and with its dot, or empty.
std::string extension(const std::string& path);

/// The flag of the first option that only a file with no header can use, or empty.
std::string_view raw_flag(const ReadOptions& options);

Format detect_format(const Source& source, const std::string& path, const ReadOptions& options);

}  // namespace yoke::io

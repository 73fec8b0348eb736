// Keeps one output from destroying an input or another output.
#pragma once

#include <string>

#include "sdk/options/parser.hpp"

namespace yoke::cli {

/// Whether two paths lead to one file, or would once it is made. Not so for a terminal or
/// /dev/null, which any number of writers can share.
bool same_file(const std::string& first, const std::string& second);

/// That of -o, with "-" for the standard output; empty if there is none.
std::string output_path(const plugin::Arguments& arguments);

/// Whether an output option names the standard output.
bool writes_to_stdout(const plugin::Arguments& arguments);

/// Throws InvalidArgument if two outputs are one file, or if any but -o is an input.
void check_output_paths(const Parsed& parsed);

}  // namespace yoke::cli

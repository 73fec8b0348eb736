// Writes an array as a PNG or a TIFF.
#pragma once

#include "io/base/metadata.hpp"
#include "io/write/output_file.hpp"

namespace yoke::io {

// Each writes what it can of the layout's metadata.
// Each throws InvalidArgument, before it writes, for a type or a shape that the format cannot hold.

/// u8 or u16, as rows by columns, with up to four channels.
void write_png(OutputFile& file, const Layout& layout, const std::byte* data);

/// Any type, uncompressed. A last axis of 3 or 4, after two others, is taken for the channels, and
/// an axis before the rows for the pages.
void write_tiff(OutputFile& file, const Layout& layout, const std::byte* data);

}  // namespace yoke::io

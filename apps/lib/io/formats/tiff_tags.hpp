// Which fields of a TIFF stay true in a copy with other samples.
#pragma once

#include "io/base/metadata.hpp"

namespace yoke::io {

/// Adds a page with those of `tags`, and notes the ones that are lost. The writer sets those that
/// say how the samples are stored.
void add_page_tags(const TiffTags& tags, Metadata& metadata);

/// Those that say what the samples mean, which a new page of the same stack needs too.
TiffTags colour_tags(const TiffTags& tags);

/// Removes ImageJ's labels, display ranges, colour tables and regions.
void drop_imagej_notes(TiffTags& tags, Metadata& metadata);

/// Makes a page's fields true once its pixels have moved `right` and `down`.
void move_page(TiffTags& tags, std::int64_t right, std::int64_t down, Metadata& metadata);

}  // namespace yoke::io

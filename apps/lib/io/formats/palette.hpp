// Reads an image that has a palette as its colours.
#pragma once

#include "io/formats/reader.hpp"

namespace yoke::io {

/// Throws InvalidArgument unless all pages have palettes, with the same channels.
std::shared_ptr<const Reader> colours_of(const std::shared_ptr<const Reader>& indices);

/// Repeats each of the `flags` of an image's indices for every channel of its `colours`.
std::shared_ptr<const Reader> for_each_channel(std::shared_ptr<const Reader> flags,
                                               const Reader& colours);

}  // namespace yoke::io

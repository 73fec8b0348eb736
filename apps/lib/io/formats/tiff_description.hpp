// What ImageJ, OME and tifffile write in the description of a TIFF's first page.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/base/metadata.hpp"

namespace yoke::io {

/// How many pages it says that a lone directory stands for. `page_size` gives the samples of one.
std::uint64_t described_run(const std::string& description,
                            const std::function<std::uint64_t()>& page_size);

/// See Remarks::page_channels.
std::vector<std::int64_t> page_channels(const std::string& description, std::uint64_t pages);

/// Removes what it says of the pages' order, for a stack that has lost or gained pages.
void describe_as_plain_stack(Metadata& metadata);

/// Makes it true of an image that has become `after`, with its pixels moved `right` and `down`.
void describe_resized(Metadata& metadata, const Layout& after, std::int64_t right,
                      std::int64_t down);

}  // namespace yoke::io

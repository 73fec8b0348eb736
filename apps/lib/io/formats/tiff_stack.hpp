// Tells the pages of a TIFF from its thumbnails, pyramid levels and masks.
#pragma once

#include <optional>
#include <vector>

#include "io/formats/reader.hpp"

namespace yoke::io {

struct TiffEntry {
  Layout layout;
  std::uint64_t directory = 0;
  std::uint64_t shift = 0;  ///< Of its samples, from where the directory puts them.
  Nodata nodata{};
  std::uint64_t mask = 0;  ///< The directory of its mask, or 0.
};

struct TiffStack {
  std::vector<TiffEntry> pages;  ///< Those that the options choose; at least one.
  Remarks remarks{};
  bool is_whole = true;  ///< The options chose no single page out of several.
};

TiffStack list_tiff_pages(const Source& source, const ReadOptions& options);

}  // namespace yoke::io

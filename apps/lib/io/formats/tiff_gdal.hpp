// The fields of GeoTIFF and of GDAL: nodata, and where the image lies on the Earth.
#pragma once

#include "io/formats/reader.hpp"
#include "io/formats/tiff_file.hpp"

namespace yoke::io {

inline constexpr std::uint16_t pixel_scale_tag = 33550;
inline constexpr std::uint16_t tie_points_tag = 33922;
inline constexpr std::uint16_t transformation_tag = 34264;
inline constexpr std::uint16_t gdal_metadata_tag = 42112;
inline constexpr std::uint16_t gdal_nodata_tag = 42113;
inline constexpr std::uint16_t rpc_tag = 50844;

/// What the directory that `file` is on declares, as GDAL reads it.
Nodata gdal_nodata(const TiffFile& file);

/// Keeps each pixel where it was on the Earth, once it has moved `right` and `down` in the image.
void move_georeference(TiffTags& tags, double right, double down, std::endian order);

/// Removes the statistics that GDAL noted, which it works out again when it needs them.
void drop_statistics(TiffTags& tags);

}  // namespace yoke::io

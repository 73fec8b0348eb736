// Leaves out, or marks, the samples that stand for "no data".
#pragma once

#include "io/formats/reader.hpp"

namespace yoke::io {

/// Such as "the nodata value -9999" or "a mask". Empty if the file declares neither.
std::string declared_nodata(const Reader& reader);

/// Throws InvalidArgument if one of GDAL's files beside `path` marks more than it declares.
void refuse_nodata_beside(const std::string& path, const Nodata& declared);

/// Gives a reader of the other samples, as one axis, or `reader` itself if it has none to leave
/// out. It reads the whole file to count them, unless there is no value or mask to go by.
std::shared_ptr<const Reader> without_nodata(std::shared_ptr<const Reader> reader,
                                             const std::optional<Scalar>& given);

/// Gives a reader of a u8 for each sample, which is 0 for those that are to be left out.
std::shared_ptr<const Reader> validity_of(std::shared_ptr<const Reader> reader,
                                          const std::optional<Scalar>& given);

}  // namespace yoke::io

// Leaves out the samples that stand for "no data".
#pragma once

#include "io/formats/reader.hpp"

namespace yoke::io {

/// Such as "the nodata value -9999" or "a mask". Empty if the file declares neither.
std::string declared_nodata(const Reader& reader);

/// Gives a reader of the other samples, as one axis, or `reader` itself if it has none to leave
/// out. It reads the whole file to count them, unless there is no value or mask to go by.
std::unique_ptr<Reader> without_nodata(std::unique_ptr<Reader> reader,
                                       const std::optional<Scalar>& given);

}  // namespace yoke::io

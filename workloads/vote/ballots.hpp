// The CPU's stand-in for a warp's ballot.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/dtype.hpp"

namespace yoke::detail {

/// Writes a word for each group of the `count` elements, whose bit i says that element i is true.
void cast_ballots(DType dtype, const std::byte* elements, std::uint64_t count,
                  std::uint32_t* ballots);

}  // namespace yoke::detail

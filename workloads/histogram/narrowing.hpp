// The CPU's shortcut from 16-bit and f32 samples to a ByteCounter, for up to 256 inner slots.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "histogram/bin_axis.hpp"

namespace yoke::detail {

/// Long enough to fill the vectors, and short enough to be all inside the range, or all one value,
/// often.
inline constexpr std::size_t batch_samples = 256;

/// Writes a byte for each of `batch_samples` samples, in any order: its slot, less one. It returns
/// false, and leaves the bytes unspecified, if a sample may lie outside the range or the map has no
/// shortcut. Needs AVX-512 F, BW and DQ.
bool narrow_if_inside(const AnySlotMap& map, const std::byte* samples, std::uint8_t* bytes);

}  // namespace yoke::detail

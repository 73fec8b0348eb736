// What a careful programmer would write with oneTBB alone.
#pragma once

#include <cstdint>
#include <vector>

#include "yoke/pad.hpp"

namespace yoke::bench {

/// For u8, u16 and f32. The bins, a power of two, span an integer type, or 0..1.
std::vector<std::uint64_t> tbb_histogram(View samples, unsigned bins);

double tbb_sum(std::span<const float> values);

/// Out of place, with a fill of zero.
void tbb_pad(View packed, void* padded, const PadOptions& matrix);

/// One step of the five-point stencil, a row at a time.
void tbb_stencil(const float* in, float* out, std::uint64_t rows, std::uint64_t cols);

/// A sum on this thread, as fast as memory delivers.
double vector_sum(std::span<const float> values);

}  // namespace yoke::bench

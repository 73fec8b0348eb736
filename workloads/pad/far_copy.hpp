// Copies rows whose target has long left the cache, without reading that target first.
#pragma once

#include <cstddef>

#include "simd.hpp"

namespace yoke::detail {

/// A target nearer than this to its source was read a moment ago, and is best written in the cache.
inline constexpr std::size_t far_bytes = 8 << 20;

/// The two must not overlap. It prefetches the source of a later copy, which lies `lead` bytes on.
void far_copy(unsigned char* to, const unsigned char* from, std::size_t size, std::ptrdiff_t lead,
              Isa isa);

/// Orders this thread's far copies before its later stores.
void end_far_copies();

}  // namespace yoke::detail

// Copies rows whose target has long left the cache, by streaming (non-temporal) stores, which
// do not read that target first.
#pragma once

#include <cstddef>

namespace yoke::detail {

/// A target nearer than this to its source was read a moment ago, and is best written in the cache.
inline constexpr std::size_t min_stream_distance = 8 << 20;

/// The two must not overlap. It prefetches the source of a later copy, which lies `lead` bytes on.
void stream_copy(unsigned char* to, const unsigned char* from, std::size_t size,
                 std::ptrdiff_t lead);

/// Orders this thread's streaming stores before its later stores.
void stream_fence();

}  // namespace yoke::detail

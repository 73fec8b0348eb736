// Software prefetching for the CPU's loops.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yoke::detail {

inline constexpr std::size_t line_bytes = 64;

/// Into the second-level cache, which can have three times as many lines on their way as the first.
/// hwy::Prefetch has no choice of level.
inline void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end of an array.
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

/// What to prefetch when a streaming loop reads the `Size` bytes at `now`. Memory delivers more
/// from several pages at once, so the next four are fetched side by side.
template <std::size_t Size>
std::uintptr_t address_ahead(std::uintptr_t now) {
  constexpr std::uintptr_t page = 4096, pages = 4, block = page * pages;
  static_assert(page % Size == 0);
  const std::uintptr_t step = now % block / Size;
  return now - now % block + block + step % pages * page + step / pages * Size;
}

template <std::size_t Size>
void prefetch_beyond(const void* now) {
  const std::uintptr_t ahead = address_ahead<Size>(reinterpret_cast<std::uintptr_t>(now));
  for (std::size_t line = 0; line < Size; line += line_bytes) prefetch(ahead + line);
}

}  // namespace yoke::detail

#include "pad/stream_copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "prefetch.hpp"

#include "simd.hpp"

#define HWY_TARGET_INCLUDE "pad/stream_copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void stream_lines(unsigned char* to, const unsigned char* from, std::size_t size,
                  std::ptrdiff_t lead) {
  const hn::ScalableTag<std::uint64_t> d;
  for (std::size_t line = 0; line < size; line += line_bytes) {
    prefetch(reinterpret_cast<std::uintptr_t>(from + line) + lead);
    for (std::size_t part = 0; part < line_bytes; part += hn::Lanes(d) * sizeof(std::uint64_t)) {
      hn::Stream(hn::LoadU(d, reinterpret_cast<const std::uint64_t*>(from + line + part)), d,
                 reinterpret_cast<std::uint64_t*>(to + line + part));
    }
  }
}

}  // namespace
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

void stream_copy(unsigned char* to, const unsigned char* from, std::size_t size,
                 std::ptrdiff_t lead) {
  const std::size_t head = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  const std::size_t tail = size - (size - head) % line_bytes;
  std::memcpy(to, from, head);
  YOKE_WIDEST(stream_lines)(to + head, from + head, tail - head, lead);
  std::memcpy(to + tail, from + tail, size - tail);
}

void stream_fence() { hwy::FlushStream(); }

}  // namespace yoke::detail
#endif

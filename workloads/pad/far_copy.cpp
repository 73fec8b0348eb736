#include "pad/far_copy.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace yoke::detail {

#ifdef __x86_64__

namespace {

[[gnu::target("avx512f")]] void stream_whole_line(unsigned char* to, const unsigned char* from) {
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), _mm512_loadu_si512(from));
}

void stream_line_in_parts(unsigned char* to, const unsigned char* from) {
  for (std::size_t part = 0; part < line_bytes / sizeof(__m128i); ++part) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + part,
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + part));
  }
}

}  // namespace

void far_copy(unsigned char* to, const unsigned char* from, std::size_t size, std::ptrdiff_t lead,
              Isa isa) {
  const std::size_t head = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  const std::size_t tail = size - (size - head) % line_bytes;
  const auto each_line = [=](auto stream) {
    for (std::size_t at = head; at < tail; at += line_bytes) {
      prefetch(reinterpret_cast<std::uintptr_t>(from + at) + lead);
      stream(to + at, from + at);
    }
  };
  std::memcpy(to, from, head);
  if (isa >= Isa::avx512) {
    run_as_avx512([=] { each_line([](auto... line) { stream_whole_line(line...); }); });
  } else {
    each_line(stream_line_in_parts);
  }
  std::memcpy(to + tail, from + tail, size - tail);
}

void end_far_copies() { _mm_sfence(); }

#else

void far_copy(unsigned char* to, const unsigned char* from, std::size_t size,
              std::ptrdiff_t /*lead*/, Isa /*isa*/) {
  std::memcpy(to, from, size);
}

void end_far_copies() {}

#endif

}  // namespace yoke::detail

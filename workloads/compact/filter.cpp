#include "compact/filter.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <array>
#include <bit>
#include <cstring>

#include "simd.hpp"
#include "word.hpp"

namespace yoke::detail {
namespace {

struct FilterCursor {
  const std::byte* from;
  const std::byte* end;
  std::byte* to;
};

// It stores every element and steps past only the kept ones, so there is no branch to mispredict.
template <class Word>
FilterCursor plain_filter(FilterCursor at, DropRule rule) {
  for (; at.from != at.end; at.from += sizeof(Word)) {
    Word element = 0;
    std::memcpy(&element, at.from, sizeof(Word));
    std::memcpy(at.to, &element, sizeof(Word));
    at.to += sizeof(Word) * static_cast<std::size_t>(rule.keeps(element));
  }
  return at;
}

#ifdef __x86_64__

/// For each mask of eight bits, the positions of the set ones, a byte for each.
constexpr std::array<std::uint64_t, 256> set_bit_positions = [] {
  std::array<std::uint64_t, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (unsigned bit = 8; bit-- > 0;) {
      if ((mask >> bit & 1) != 0) table[mask] = table[mask] << 8 | bit;
    }
  }
  return table;
}();

[[gnu::target("avx2")]] inline __m128i gather_order(unsigned mask) {
  return _mm_cvtsi64_si128(static_cast<long long>(set_bit_positions[mask]));
}

/// Appends the bytes of one vector that `keep` marks. AVX2 shuffles bytes only within a half, so
/// it takes them eight at a time.
[[gnu::target("avx2")]] inline std::byte* append_bytes(const std::byte* from, __m256i keep,
                                                       std::byte* to) {
  const unsigned masks = _mm256_movemask_epi8(keep);
  for (unsigned first = 0; first < sizeof(__m256i); first += 8) {
    const unsigned mask = masks >> first & 0xff;
    _mm_storeu_si64(to, _mm_shuffle_epi8(_mm_loadu_si64(from + first), gather_order(mask)));
    to += std::popcount(mask);
  }
  return to;
}

/// Appends the 32-bit words of one vector that `keep` marks.
[[gnu::target("avx2")]] inline std::byte* append_words(__m256i words, __m256i keep, std::byte* to) {
  const unsigned mask = _mm256_movemask_ps(_mm256_castsi256_ps(keep));
  const __m256i kept = _mm256_permutevar8x32_epi32(words, _mm256_cvtepu8_epi32(gather_order(mask)));
  std::memcpy(to, &kept, sizeof(kept));
  return to + sizeof(std::uint32_t) * std::popcount(mask);
}

template <class Word>
[[gnu::target("avx2")]] FilterCursor avx2_filter(FilterCursor at, DropRule rule) {
  using Lanes [[gnu::vector_size(sizeof(__m256i))]] = Word;
  const auto mask = static_cast<Word>(rule.mask);
  const auto lowest = static_cast<Word>(rule.lowest);
  const auto extra = static_cast<Word>(rule.extra);
  for (; at.end - at.from >= std::ptrdiff_t{sizeof(Lanes)}; at.from += sizeof(Lanes)) {
    prefetch_beyond<sizeof(Lanes)>(at.from);
    Lanes lanes;
    std::memcpy(&lanes, at.from, sizeof(Lanes));
    const auto keep = reinterpret_cast<__m256i>((lanes & mask) - lowest > extra);
    at.to = sizeof(Word) < 4 ? append_bytes(at.from, keep, at.to)
                             : append_words(reinterpret_cast<__m256i>(lanes), keep, at.to);
  }
  return at;
}

/// Goes as far as this CPU has vector code for.
template <class Word>
FilterCursor vector_filter(FilterCursor at, DropRule rule) {
  return best_isa() >= Isa::avx2 ? avx2_filter<Word>(at, rule) : at;
}

#else

template <class Word>
FilterCursor vector_filter(FilterCursor at, DropRule /*rule*/) {
  return at;
}

#endif

}  // namespace

std::uint64_t copy_kept(DType dtype, const DropRule& rule, const std::byte* from,
                        std::uint64_t count, std::byte* to) {
  return dispatch_word(dtype, [&](auto word) -> std::uint64_t {
    using Word = decltype(word);
    const FilterCursor start{from, from + count * sizeof(Word), to};
    const FilterCursor end = plain_filter<Word>(vector_filter<Word>(start, rule), rule);
    return (end.to - to) / sizeof(Word);
  });
}

}  // namespace yoke::detail

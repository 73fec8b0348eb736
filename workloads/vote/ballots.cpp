#include "vote/ballots.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <cstring>

#include "simd.hpp"
#include "word.hpp"
#include "yoke/vote.hpp"

namespace yoke::detail {
namespace {

template <class Word>
std::uint32_t plain_ballot(const std::byte* group, std::uint64_t count, Word nonzero) {
  std::uint32_t ballot = 0;
  for (std::uint64_t index = 0; index < count; ++index) {
    Word element = 0;
    std::memcpy(&element, group + index * sizeof(Word), sizeof(Word));
    ballot |= std::uint32_t{(element & nonzero) != 0} << index;
  }
  return ballot;
}

#ifdef __x86_64__

/// All ones in each lane of the group's `part`-th vector that holds a zero.
template <class Word>
[[gnu::target("avx2")]] __m256i zero_lanes(const std::byte* group, unsigned part, Word nonzero) {
  using Lanes [[gnu::vector_size(sizeof(__m256i))]] = Word;
  Lanes lanes;
  std::memcpy(&lanes, group + part * sizeof(Lanes), sizeof(Lanes));
  return reinterpret_cast<__m256i>((lanes & nonzero) == 0);
}

template <class Word>
[[gnu::target("avx2")]] std::uint32_t avx2_ballot(const std::byte* group, Word nonzero) {
  if constexpr (sizeof(Word) == 1) {
    return ~_mm256_movemask_epi8(zero_lanes(group, 0, nonzero));
  } else if constexpr (sizeof(Word) == 2) {
    // Packing interleaves the two vectors' halves, and the permutation puts them back in order.
    const __m256i packed =
        _mm256_packs_epi16(zero_lanes(group, 0, nonzero), zero_lanes(group, 1, nonzero));
    return ~_mm256_movemask_epi8(_mm256_permute4x64_epi64(packed, 0b11'01'10'00));
  } else {
    std::uint32_t zeros = 0;
    for (unsigned part = 0; part < sizeof(Word); ++part) {
      const __m256i lanes = zero_lanes(group, part, nonzero);
      const std::uint32_t bits = sizeof(Word) == 4 ? _mm256_movemask_ps(_mm256_castsi256_ps(lanes))
                                                   : _mm256_movemask_pd(_mm256_castsi256_pd(lanes));
      zeros |= bits << (vote_group_size / sizeof(Word) * part);
    }
    return ~zeros;
  }
}

template <class Word>
[[gnu::target("avx2")]] void avx2_ballots(const std::byte* elements, std::uint64_t groups,
                                          Word nonzero, std::uint32_t* ballots) {
  for (std::uint64_t group = 0; group < groups; ++group) {
    const std::byte* const own = elements + group * vote_group_size * sizeof(Word);
    prefetch_beyond<vote_group_size * sizeof(Word)>(own);
    ballots[group] = avx2_ballot(own, nonzero);
  }
}

/// Does as many of the whole `groups` as this CPU has vector code for, and says how many that is.
template <class Word>
std::uint64_t vector_ballots(const std::byte* elements, std::uint64_t groups, Word nonzero,
                             std::uint32_t* ballots) {
  if (best_isa() < Isa::avx2) return 0;
  avx2_ballots(elements, groups, nonzero, ballots);
  return groups;
}

#else

template <class Word>
std::uint64_t vector_ballots(const std::byte*, std::uint64_t, Word, std::uint32_t*) {
  return 0;
}

#endif

}  // namespace

void cast_ballots(DType dtype, const std::byte* elements, std::uint64_t count,
                  std::uint32_t* ballots) {
  dispatch_word(dtype, [&](auto word) {
    const auto nonzero = static_cast<decltype(word)>(nonzero_bits(dtype));
    std::uint64_t group = vector_ballots(elements, count / vote_group_size, nonzero, ballots);
    for (; group < vote_groups(count); ++group) {
      const Range own = items_of({group, group + 1}, vote_group_size, count);
      ballots[group] = plain_ballot(elements + own.begin * sizeof(word), own.size(), nonzero);
    }
  });
}

}  // namespace yoke::detail

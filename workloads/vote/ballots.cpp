#include "vote/ballots.hpp"

#include <cstring>

#include "prefetch.hpp"
#include "yoke/vote.hpp"

#include "simd.hpp"

#define HWY_TARGET_INCLUDE "vote/ballots.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Word>
std::uint32_t plain_ballot(const Word* group, std::uint64_t count, Word nonzero) {
  std::uint32_t ballot = 0;
  for (std::uint64_t index = 0; index < count; ++index) {
    Word element = 0;
    std::memcpy(&element, group + index, sizeof(Word));
    ballot |= std::uint32_t{(element & nonzero) != 0} << index;
  }
  return ballot;
}

#if HWY_TARGET == HWY_AVX2

/// All ones in each lane whose element is zero. A lane is as wide as an element, or half as wide.
template <class D, class Word>
HWY_INLINE hn::Vec<D> zero_lanes(D d, const Word* elements, Word nonzero) {
  if constexpr (sizeof(hn::TFromD<D>) < sizeof(Word)) {
    const hn::ScalableTag<Word> wide;
    const auto low = zero_lanes(wide, elements, nonzero);
    const auto high = zero_lanes(wide, elements + hn::Lanes(wide), nonzero);
    return hn::ConcatEven(d, hn::BitCast(d, high), hn::BitCast(d, low));
  } else {
    auto lanes = hn::LoadU(d, elements);
    // Only a float has a bit that does not count.
    if constexpr (sizeof(Word) >= sizeof(float)) lanes = lanes & hn::Set(d, nonzero);
    return hn::VecFromMask(d, lanes == hn::Zero(d));
  }
}

#endif

template <class Word>
void cast_as(const Word* elements, std::uint64_t count, Word nonzero, std::uint32_t* ballots) {
#if HWY_TARGET == HWY_AVX2
  // With these lanes, one instruction turns a mask into whole bytes of a ballot.
  const hn::ScalableTag<std::conditional_t<sizeof(Word) < 4, std::uint8_t, std::uint32_t>> d;
  for (; count >= vote_group_size; count -= vote_group_size, elements += vote_group_size) {
    prefetch_beyond<vote_group_size * sizeof(Word)>(elements);
    auto* const ballot = reinterpret_cast<std::uint8_t*>(ballots++);
    for (std::size_t first = 0; first < vote_group_size; first += hn::Lanes(d)) {
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, hn::MaskFromVec(zero_lanes(d, elements + first, nonzero)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      bits = ~bits;
      std::memcpy(ballot + first / 8, &bits, hn::Lanes(d) / 8);
    }
  }
#endif
  for (std::uint64_t group = 0; group < vote_groups(count); ++group) {
    const Range own = items_of({group, group + 1}, vote_group_size, count);
    ballots[group] = plain_ballot(elements + own.begin, own.size(), nonzero);
  }
}

void cast(DType dtype, const std::byte* elements, std::uint64_t count, std::uint32_t* ballots) {
  dispatch_word(dtype, [&]<class Word>(Word) {
    cast_as(reinterpret_cast<const Word*>(elements), count, static_cast<Word>(nonzero_bits(dtype)),
            ballots);
  });
}

}  // namespace
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

void cast_ballots(DType dtype, const std::byte* elements, std::uint64_t count,
                  std::uint32_t* ballots) {
  YOKE_WIDEST(cast)(dtype, elements, count, ballots);
}

}  // namespace yoke::detail
#endif

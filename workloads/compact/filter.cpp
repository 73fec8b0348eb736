#include "compact/filter.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "prefetch.hpp"

#include "simd.hpp"

#define HWY_TARGET_INCLUDE "compact/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_AVX2

/// For each mask of eight bits, the positions of the set ones.
constexpr auto set_bit_positions = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (std::uint8_t bit = 0, found = 0; bit < 8; ++bit) {
      if ((mask >> bit & 1) != 0) table[mask][found++] = bit;
    }
  }
  return table;
}();

/// Appends the lanes of the vector at `from` that `keep` marks, as eight parts at a time: bytes or
/// 32-bit words. hn::CompressStore is a tenth as fast with GCC, which copies Highway's tables
/// to the stack at each call.
template <class Word, class Mask>
HWY_INLINE Word* append_kept(const Word* from, Mask keep, Word* to) {
  const hn::ScalableTag<Word> d;
  using Part = std::conditional_t<sizeof(Word) < 4, std::uint8_t, std::uint32_t>;
  const hn::ScalableTag<Part> all;
  const hn::FixedTag<Part, 8> eight;
  std::uint64_t masks = 0;
  hn::StoreMaskBits(all, hn::MaskFromVec(hn::BitCast(all, hn::VecFromMask(d, keep))),
                    reinterpret_cast<std::uint8_t*>(&masks));
  auto* end = reinterpret_cast<Part*>(to);
  for (std::size_t first = 0; first < hn::Lanes(all); first += 8) {
    const unsigned mask = masks >> first & 0xff;
    const auto order = hn::LoadU(hn::FixedTag<std::uint8_t, 8>(), set_bit_positions[mask].data());
    const auto parts = hn::LoadU(eight, reinterpret_cast<const Part*>(from) + first);
    if constexpr (sizeof(Part) == 1) {
      hn::StoreU(hn::TableLookupBytes(parts, order), eight, end);
    } else {
      hn::StoreU(
          hn::TableLookupLanes(parts, hn::IndicesFromVec(eight, hn::PromoteTo(eight, order))),
          eight, end);
    }
    end += std::popcount(mask);
  }
  return reinterpret_cast<Word*>(end);
}

#endif

template <class Word>
std::uint64_t filter_as(DropRule rule, const Word* from, std::uint64_t count, Word* const start) {
  Word* to = start;
#if HWY_TARGET == HWY_AVX2
  const hn::ScalableTag<Word> d;
  const auto mask = hn::Set(d, static_cast<Word>(rule.mask));
  const auto lowest = hn::Set(d, static_cast<Word>(rule.lowest));
  const auto extra = hn::Set(d, static_cast<Word>(rule.extra));
  for (; count >= hn::Lanes(d); count -= hn::Lanes(d), from += hn::Lanes(d)) {
    prefetch_beyond<HWY_MAX_BYTES>(from);
    to = append_kept(from, (hn::LoadU(d, from) & mask) - lowest > extra, to);
  }
#endif
  // It stores every element and steps past only the kept ones, so there is no branch to mispredict.
  for (; count > 0; --count, ++from) {
    Word element = 0;
    std::memcpy(&element, from, sizeof(Word));
    std::memcpy(to, &element, sizeof(Word));
    to += static_cast<std::size_t>(rule.keeps(element));
  }
  return to - start;
}

std::uint64_t filter(DType dtype, const DropRule& rule, const std::byte* from, std::uint64_t count,
                     std::byte* to) {
  return dispatch_word(dtype, [&]<class Word>(Word) {
    return filter_as(rule, reinterpret_cast<const Word*>(from), count, reinterpret_cast<Word*>(to));
  });
}

}  // namespace
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

std::uint64_t copy_kept(DType dtype, const DropRule& rule, const std::byte* from,
                        std::uint64_t count, std::byte* to) {
  return YOKE_WIDEST(filter)(dtype, rule, from, count, to);
}

}  // namespace yoke::detail
#endif

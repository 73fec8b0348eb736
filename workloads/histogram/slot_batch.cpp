#include "histogram/slot_batch.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "histogram/prefetcher.hpp"
#include "simd.hpp"

#define HWY_TARGET_INCLUDE "histogram/slot_batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// EdgeMap::by_search, a step at a time for the whole batch, so that no branch is mispredicted.
template <class T>
void search_edges(const EdgeMap<T>& map, const T* samples, std::size_t count,
                  std::uint32_t* __restrict slots) {
  using Edge = EdgeMap<T>::Edge;
  std::fill_n(slots, count, 0);
  for (auto left = static_cast<std::uint32_t>(map.bins + 1); left != 0;) {
    const std::uint32_t step = left - left / 2;
    const Edge* const edges = map.edges + step - 1;
    for (std::size_t i = 0; i < count; ++i) {
      slots[i] += step * static_cast<std::uint32_t>(static_cast<Edge>(map.value_of(samples[i])) >=
                                                    edges[slots[i]]);
    }
    left /= 2;
  }
  for (std::size_t i = 0; i < count; ++i) {
    slots[i] = map.slot_after(samples[i], static_cast<std::int32_t>(slots[i]));
  }
}

template <class T>
void map_exactly(const EdgeMap<T>& map, const T* samples, std::size_t count,
                 std::uint32_t* __restrict slots) {
  if (map.method == EdgeMethod::compute) {
    for (std::size_t i = 0; i < count; ++i) slots[i] = map.by_computed_edge(samples[i]);
  } else if (map.widens()) {
    for (std::size_t i = 0; i < count; ++i) slots[i] = map.by_wide_edge(samples[i]);
  } else if (map.method == EdgeMethod::look_up) {
    for (std::size_t i = 0; i < count; ++i) slots[i] = map.by_stored_edge(samples[i]);
  } else {
    search_edges(map, samples, count, slots);
  }
}

constexpr std::size_t rough_samples = 64;

/// False if one of the samples is in doubt.
template <class T>
bool map_roughly(const EdgeMap<T>& map, const T* samples, std::uint32_t* __restrict slots) {
  std::array<float, rough_samples> values;  // NOLINT(*-member-init)
  // Apart, since AVX2 cannot vectorize this for 64-bit integers.
  for (std::size_t i = 0; i < rough_samples; ++i)
    values[i] = static_cast<float>(map.value_of(samples[i]));
  std::int32_t least = RoughMap::one;
  for (std::size_t i = 0; i < rough_samples; ++i) {
    const std::int32_t mark = map.rough.mark(values[i]);
    slots[i] = mark >> RoughMap::fraction_bits;
    least = std::min(least, mark & (RoughMap::one - 1));
  }
  return least >= map.rough.doubt;
}

template <class T>
HWY_FLATTEN void map_samples(EdgeMap<T> map, const T* samples, std::size_t count,
                             std::uint32_t* __restrict slots) {
  for (std::size_t at = 0, misses = 0; at < count;) {
    // Rounded data may have many samples on the edges.
    const bool tries = map.rough.doubt != 0 && count - at >= rough_samples && misses < 2;
    const std::size_t size = tries ? rough_samples : count - at;
    if (!tries || !map_roughly(map, samples + at, slots + at)) {
      map_exactly(map, samples + at, size, slots + at);
      ++misses;
    }
    at += size;
  }
}

template <class Key>
HWY_FLATTEN void map_samples(CellMap<Key> map, const Key* samples, std::size_t count,
                             std::uint32_t* __restrict slots) {
  if (map.top == map.last) {
    map.top = map.last;  // The compiler then drops a comparison.
    for (std::size_t i = 0; i < count; ++i) slots[i] = map(samples[i]);
  } else {
    for (std::size_t i = 0; i < count; ++i) slots[i] = map(samples[i]);
  }
}

void map_batch(const AnySlotMap& any, const std::byte* samples, std::span<std::uint32_t> slots) {
  std::visit(
      [&]<class Map>(const Map& map) {
        if constexpr (!std::is_same_v<Map, DigitMap>) {
          map_samples(map, reinterpret_cast<const Map::Sample*>(samples), slots.size(),
                      slots.data());
        }
      },
      any);
}

/// DigitMap's call operator, a prefix at a time for the whole batch.
template <class Word>
HWY_FLATTEN void match_prefixes(DigitMap map, const std::uint64_t* prefixes,
                                const std::byte* samples, std::size_t count,
                                std::uint32_t* __restrict slots) {
  const auto bits_at = [&](std::size_t i) {
    Word bits;
    std::memcpy(&bits, samples + i * sizeof(Word), sizeof(Word));
    return bits;
  };
  std::fill_n(slots, count, 0);
  for (std::uint32_t which = 0; which < map.wanted; ++which) {
    if (which != 0 && prefixes[which] == prefixes[which - 1]) continue;
    const auto prefix = static_cast<Word>(prefixes[which]);
    for (std::size_t i = 0; i < count; ++i) {
      const Word digits = map.digits_of(bits_at(i));
      const std::uint32_t slot = map.slot_of(which, static_cast<std::uint32_t>(digits));
      slots[i] |= static_cast<Word>(digits >> map.digit_bits) == prefix ? slot : 0;
    }
  }
  if (map.infinity == 0) return;
  const std::uint32_t nan_slot = map.nan_slot();
  for (std::size_t i = 0; i < count; ++i) slots[i] = map.is_nan(bits_at(i)) ? nan_slot : slots[i];
}

void digits_batch(const DigitMap& map, DType dtype, const std::byte* samples, GroupCursor cursor,
                  std::span<std::uint32_t> slots) {
  constexpr std::uint32_t most_matched = 12;
  dispatch_word(dtype, [&]<class Word>(Word bits) {
    if (map.wanted <= most_matched && cursor.left() >= slots.size()) {
      return match_prefixes<Word>(map, map.prefixes + std::size_t{cursor.group()} * map.wanted,
                                  samples, slots.size(), slots.data());
    }
    for (std::size_t at = 0; at < slots.size(); ++at, cursor.advance()) {
      std::memcpy(&bits, samples + at * sizeof(Word), sizeof(Word));
      slots[at] = map(bits, cursor.group());
    }
  });
}

HWY_FLATTEN void narrow_batch(std::span<const std::uint32_t> slots, std::uint32_t slot_count,
                              std::uint8_t* __restrict bytes, OuterCounts& outer) {
  std::uint32_t highest = 0;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    bytes[i] = byte_for(slots[i]);
    highest = std::max(highest, slots[i] - 1);
  }
  if (highest < slot_count - outer_slots) return;
  for (std::size_t which = 0; which < outer_slots; ++which) {
    outer[which] +=
        static_cast<std::uint32_t>(std::ranges::count(slots, outer_of(slot_count)[which]));
  }
}

HWY_FLATTEN void join_batch(std::span<std::uint32_t> places, std::uint32_t cells,
                            const std::uint32_t* __restrict next, std::uint32_t next_cells) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    places[i] = joint_place(places[i], cells, next[i], next_cells);
  }
}

/// How many of the `places` are among the `count` from `first` on.
std::uint32_t count_among(std::span<const std::uint32_t> places, std::uint32_t first,
                          std::uint32_t count) {
  std::uint32_t found = 0;
  for (const std::uint32_t place : places) found += place - first < count ? 1 : 0;
  return found;
}

// Mostly all are inside; or with digits, inside or below. Those cases take fewer passes.
HWY_FLATTEN std::uint32_t clear_batch(std::span<std::uint32_t> places, std::uint32_t cells,
                                      const std::byte* mask, OuterCounts& outer) {
  std::uint32_t inner = count_among(places, 1, cells);
  if (mask != nullptr) {
    for (std::size_t i = 0; i < places.size(); ++i) places[i] |= mask[i] != std::byte{0} ? 0 : ~0U;
  }
  const std::uint32_t below = inner != places.size() ? count_among(places, 0, 1) : 0;
  outer[0] += below;
  if (inner + below != places.size()) {
    outer[1] += count_among(places, cells + 1, 1);
    outer[2] += count_among(places, cells + 2, 1);
  } else if (mask == nullptr) {
    return inner;
  }
  inner = 0;
  for (std::uint32_t& place : places) {
    place = is_inner(place, cells) ? place : 0;
    inner += place != 0 ? 1 : 0;
  }
  return inner;
}

HWY_FLATTEN std::span<std::uint32_t> keep_batch(Range wanted, std::span<std::uint32_t> slots) {
  const auto is_wanted = [first = static_cast<std::uint32_t>(wanted.begin),
                          count = static_cast<std::uint32_t>(wanted.size())](std::uint32_t slot) {
    return slot - first < count ? 1U : 0U;
  };
  constexpr std::size_t stretch = 32;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < slots.size(); at += stretch) {
    const std::span some = slots.subspan(at, std::min(stretch, slots.size() - at));
    std::uint32_t any = 0;
    for (const std::uint32_t slot : some) any |= is_wanted(slot);
    if (any == 0) continue;
    for (const std::uint32_t slot : some) {
      slots[kept] = slot;
      kept += is_wanted(slot);
    }
  }
  return slots.first(kept);
}

HWY_FLATTEN void convert_batch(const std::byte* weights, DType dtype, std::span<double> amounts) {
  dispatch(dtype, [&]<class T>(T) {
    const auto* const first = reinterpret_cast<const T*>(weights);
    std::transform(first, first + amounts.size(), amounts.begin(),
                   [](T weight) { return static_cast<double>(weight); });
  });
}

template <class Word>
void split_words(std::span<const std::byte> samples, std::size_t channels, std::byte* planes,
                 std::size_t pitch) {
  const hn::ScalableTag<Word> d;
  const std::size_t step = hn::Lanes(d) * channels * sizeof(Word);
  std::size_t at = 0;
  for (; at + step <= samples.size(); at += step, planes += hn::Lanes(d) * sizeof(Word)) {
    Prefetcher(&samples[at]).fetch(step + line_bytes - 1);
    const auto* const from = reinterpret_cast<const Word*>(&samples[at]);
    const auto store = [&](std::size_t channel, hn::Vec<decltype(d)> values) HWY_ATTR {
      hn::StoreU(values, d, reinterpret_cast<Word*>(planes + channel * pitch));
    };
    auto first = hn::Zero(d), second = first, third = first, fourth = first;
    if (channels == 2) hn::LoadInterleaved2(d, from, first, second);
    if (channels == 3) hn::LoadInterleaved3(d, from, first, second, third);
    if (channels == 4) hn::LoadInterleaved4(d, from, first, second, third, fourth);
    store(0, first);
    store(1, second);
    if (channels > 2) store(2, third);
    if (channels > 3) store(3, fourth);
  }
  for (std::size_t i = 0; at < samples.size(); at += sizeof(Word), ++i) {
    std::memcpy(planes + i % channels * pitch + i / channels * sizeof(Word), &samples[at],
                sizeof(Word));
  }
}

void split_batch(std::span<const std::byte> samples, std::size_t size, std::size_t channels,
                 std::byte* planes, std::size_t pitch) {
  constexpr std::array by_size{split_words<std::uint8_t>, split_words<std::uint16_t>,
                               split_words<std::uint32_t>, split_words<std::uint64_t>};
  by_size.at(std::countr_zero(size))(samples, channels, planes, pitch);
}

}  // namespace
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

void map_to_slots(const AnySlotMap& map, const std::byte* samples, std::span<std::uint32_t> slots) {
  YOKE_WIDEST(map_batch)(map, samples, slots);
}

void map_to_digits(const DigitMap& map, DType dtype, const std::byte* samples, GroupCursor cursor,
                   std::span<std::uint32_t> slots) {
  YOKE_WIDEST(digits_batch)(map, dtype, samples, cursor, slots);
}

void narrow_to_bytes(std::span<const std::uint32_t> slots, std::uint32_t slot_count,
                     std::uint8_t* bytes, OuterCounts& outer) {
  YOKE_WIDEST(narrow_batch)(slots, slot_count, bytes, outer);
}

void join_places(std::span<std::uint32_t> places, std::uint32_t cells, const std::uint32_t* next,
                 std::uint32_t next_cells) {
  YOKE_WIDEST(join_batch)(places, cells, next, next_cells);
}

std::uint32_t clear_outer_places(std::span<std::uint32_t> places, std::uint32_t cells,
                                 const std::byte* mask, OuterCounts& outer) {
  return YOKE_WIDEST(clear_batch)(places, cells, mask, outer);
}

std::span<std::uint32_t> keep_only(Range wanted, std::span<std::uint32_t> slots) {
  return YOKE_WIDEST(keep_batch)(wanted, slots);
}

void to_doubles(const std::byte* weights, DType dtype, std::span<double> amounts) {
  YOKE_WIDEST(convert_batch)(weights, dtype, amounts);
}

void split_channels(std::span<const std::byte> samples, std::size_t size, std::size_t channels,
                    std::byte* planes, std::size_t pitch) {
  YOKE_WIDEST(split_batch)(samples, size, channels, planes, pitch);
}

}  // namespace yoke::detail
#endif

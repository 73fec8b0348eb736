// The CPU's loops that pack strided elements, which the compiler vectorizes.
#include <algorithm>
#include <cstdlib>

#include "simd.hpp"
#include "strided/element_map.hpp"

#define HWY_TARGET_INCLUDE "strided/decode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
namespace {

/// GCC does not vectorize a 16-bit swap, so this does most of a row. It returns how many.
std::uint64_t swap_pairs([[maybe_unused]] const std::byte* from, [[maybe_unused]] std::byte* to,
                         [[maybe_unused]] std::uint64_t count) {
  std::uint64_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<std::uint16_t> words;
  const hn::Repartition<std::uint8_t, decltype(words)> bytes;
  for (; at + hn::Lanes(words) <= count; at += hn::Lanes(words)) {
    const auto pairs =
        hn::BitCast(words, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from + 2 * at)));
    const auto turned = hn::Or(hn::ShiftLeft<8>(pairs), hn::ShiftRight<8>(pairs));
    hn::StoreU(hn::BitCast(bytes, turned), bytes, reinterpret_cast<std::uint8_t*>(to + 2 * at));
  }
#endif
  return at;
}

/// Likewise for f16s that follow one another, for which x86 has an instruction.
std::uint64_t widen_halves([[maybe_unused]] const std::byte* from, [[maybe_unused]] std::byte* to,
                           [[maybe_unused]] std::uint64_t count) {
  std::uint64_t at = 0;
#if HWY_TARGET <= HWY_AVX2
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> floats;
  const hn::Repartition<std::uint8_t, decltype(floats)> bytes;
  const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
  for (; at + hn::Lanes(floats) <= count; at += hn::Lanes(floats)) {
    const auto stored = hn::LoadU(hn::Half<decltype(bytes)>(),
                                  reinterpret_cast<const std::uint8_t*>(from + 2 * at));
    hn::StoreU(hn::BitCast(bytes, hn::PromoteTo(floats, hn::BitCast(halves, stored))), bytes,
               reinterpret_cast<std::uint8_t*>(to + 4 * at));
  }
#endif
  return at;
}

std::size_t narrow_floats([[maybe_unused]] std::span<const float> from,
                          [[maybe_unused]] std::uint16_t* to) {
  std::size_t at = 0;
#if HWY_TARGET <= HWY_AVX2
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> floats;
  const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
  const hn::Rebind<std::uint16_t, decltype(floats)> bits;
  for (; at + hn::Lanes(floats) <= from.size(); at += hn::Lanes(floats)) {
    const auto wide = hn::LoadU(floats, &from[at]);
    if (!hn::AllTrue(floats, hn::Le(hn::Abs(wide), hn::Set(floats, 65504.0F)))) break;
    hn::StoreU(hn::BitCast(bits, hn::DemoteTo(halves, wide)), bits, to + at);
  }
#endif
  return at;
}

/// Does as much of a row of 16-bit neighbours as one of those can.
template <class Word, Encoding encoding, bool swapped>
std::uint64_t begin_row(const std::byte* from, std::byte* to, std::uint64_t count) {
  if (sizeof(Word) == 2 && swapped) return swap_pairs(from, to, count);
  return encoding == Encoding::f16 && !swapped ? widen_halves(from, to, count) : 0;
}

template <class Word, Encoding encoding, bool swapped>
HWY_FLATTEN void decode_as(const std::byte* from, Stride rows, Stride columns, std::byte* to,
                           std::size_t pitch) {
  static constexpr ElementCode code{encoding, swapped, sizeof(Word)};
  const auto each_row = [&](auto decode_row) {
    for (std::uint64_t row = 0; row < rows.length; ++row) {
      decode_row(from + static_cast<std::int64_t>(row) * rows.step, to + row * pitch);
    }
  };
  const auto by_steps = [&](std::int64_t step) {
    each_row([&](const std::byte* __restrict first, std::byte* __restrict packed) {
      for (std::uint64_t at =
               step == 2 ? begin_row<Word, encoding, swapped>(first, packed, columns.length) : 0;
           at < columns.length; ++at) {
        const Word word = code.decode<Word>(first + static_cast<std::int64_t>(at) * step);
        std::memcpy(packed + at * sizeof(Word), &word, sizeof(word));
      }
    });
  };
  const std::int64_t element = code.stored_bytes();
  if (columns.length < 8 && rows.length > columns.length) {
    // Short rows go a column at a time, since a loop of so few steps is mostly its own overhead.
    for (std::uint64_t at = 0; at < columns.length;
         ++at, from += columns.step, to += sizeof(Word)) {
      each_row([](const std::byte* first, std::byte* packed) {
        const Word word = code.decode<Word>(first);
        std::memcpy(packed, &word, sizeof(word));
      });
    }
  } else if (columns.step == 2 * element) {
    by_steps(2 * element);
  } else if (columns.length < 8 || (columns.step != 0 && columns.step != element)) {
    by_steps(columns.step);
  } else if (columns.step == 0) {
    by_steps(0);
  } else if (!code.is_plain()) {
    by_steps(element);
  } else {
    each_row([&](const std::byte* first, std::byte* packed) {
      std::memcpy(packed, first, columns.length * sizeof(Word));
    });
  }
}

using Decoder = void(const std::byte*, Stride, Stride, std::byte*, std::size_t);

template <class Word, Encoding encoding>
Decoder* in_order(bool swapped) {
  return swapped ? decode_as<Word, encoding, sizeof(Word) != 1> : decode_as<Word, encoding, false>;
}

void decode(ElementCode code, const std::byte* from, Stride rows, Stride columns, std::byte* to,
            std::size_t pitch) {
  using enum Encoding;
  auto* const choose = code.encoding == f16     ? in_order<std::uint32_t, f16>
                       : code.encoding == bf16  ? in_order<std::uint32_t, bf16>
                       : code.encoding == truth ? in_order<std::uint8_t, truth>
                       : code.bytes == 1        ? in_order<std::uint8_t, plain>
                       : code.bytes == 2        ? in_order<std::uint16_t, plain>
                       : code.bytes == 4        ? in_order<std::uint32_t, plain>
                                                : in_order<std::uint64_t, plain>;
  Decoder* const decoder = choose(code.swapped);
  if (rows.length == 1 ||
      std::abs(columns.step) <= std::max<std::int64_t>(std::abs(rows.step), 8)) {
    return decoder(from, rows, columns, to, pitch);
  }
  // In a transpose, the next row is in the same cache lines. So few stay there at any step.
  constexpr std::uint64_t width = 16;
  for (std::uint64_t at = 0; at < columns.length; at += width) {
    decoder(from + static_cast<std::int64_t>(at) * columns.step, rows,
            {std::min(width, columns.length - at), columns.step}, to + at * code.bytes, pitch);
  }
}

}  // namespace
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

std::size_t begin_narrowing(std::span<const float> floats, std::uint16_t* halves) {
  return YOKE_WIDEST(narrow_floats)(floats, halves);
}

void decode_rows(ElementCode code, const std::byte* from, Stride rows, Stride columns,
                 std::byte* to, std::size_t pitch) {
  YOKE_WIDEST(decode)(code, from, rows, columns, to, pitch);
}

}  // namespace yoke::detail
#endif

// Random strided arrays, each with a packed copy that is made by plain loops.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "support/each_side.hpp"
#include "support/placed.hpp"
#include "yoke/strided.hpp"

namespace yoke::test {

inline float half_value(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 0    ? std::ldexp(fraction, -24)
                     : exponent != 31 ? std::ldexp(1024 + fraction, exponent - 25)
                     : fraction == 0  ? INFINITY
                                      : NAN;
  return bits >> 15 != 0 ? -size : size;
}

struct Somewhere {
  Memory memory;
  RunOptions how;
};

inline Somewhere somewhere(Random& random, const Sides& sides) {
  Somewhere chosen{Memory::pageable, sides.run};
  if (sides.rig != Rig::none)
    chosen.memory = random.pick(std::array{Memory::pageable, Memory::pinned, Memory::device});
  if (chosen.memory == Memory::device) chosen.how.policy = Policy::gpu;
  return chosen;
}

inline std::vector<std::uint64_t> random_shape(Random& random) {
  std::vector<std::uint64_t> shape(random.between(1, 4));
  const std::uint64_t longest = std::array{30000U, 250U, 40U, 14U}.at(shape.size() - 1);
  for (std::uint64_t& length : shape) length = random.between(1, random.one_in(4) ? 3 : longest);
  return shape;
}

/// Its values are from -100 to 100, so that no sum overflows and none is NaN.
struct Scattered {
  Scattered(Runtime& runtime, Random& random, Memory memory, std::vector<std::uint64_t> lengths,
            std::optional<DType> wanted = {})
      : shape(std::move(lengths)),
        packed(wanted.value_or(random.pick(all_dtypes)),
               std::reduce(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies{})) {
    const DType dtype = packed.view().dtype;
    Arrangement arrangement{.swapped = random.one_in(3)};
    if (dtype == DType::f32)
      arrangement.encoding =
          random.pick(std::array{Encoding::plain, Encoding::f16, Encoding::bf16});
    if (dtype == DType::u8 && random.one_in(2)) arrangement.encoding = Encoding::truth;
    const bool is_half = dtype == DType::f32 && arrangement.encoding != Encoding::plain;
    const std::size_t element = is_half ? 2 : size_of(dtype);
    std::vector<unsigned char> bytes(arrange(random, element, arrangement));
    const auto each_element = [&](auto visit) {
      for (std::uint64_t index = 0; index < packed.view().size; ++index) {
        std::uint64_t at = arrangement.offset;
        for (std::uint64_t axis = shape.size(), rest = index; axis-- != 0; rest /= shape[axis]) {
          at += rest % shape[axis] * arrangement.axes[axis].step;
        }
        visit(index, &bytes[at]);
      }
    };
    each_element([&](std::uint64_t, unsigned char* at) {
      const std::uint64_t bits = random_bits(random, dtype, arrangement.encoding);
      std::memcpy(at, &bits, element);
      if (arrangement.swapped) std::reverse(at, at + element);
    });
    each_element([&](std::uint64_t index, const unsigned char* at) {
      const std::uint64_t bits = decoded(at, element, arrangement);
      std::memcpy(static_cast<char*>(packed.view().data) + index * size_of(dtype), &bits,
                  size_of(dtype));
    });
    elements = Strided(placed.emplace(runtime, memory, bytes).view().bytes(), dtype, arrangement);
  }

  std::vector<std::uint64_t> shape;
  Values packed;
  std::optional<Placed> placed;
  Strided elements;

 private:
  /// Crops, steps, reversals, repeats and transposes. It returns the bytes that they span.
  std::size_t arrange(Random& random, std::size_t element, Arrangement& arrangement) const {
    std::vector<std::size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random.one_in(4)) std::swap(order.front(), order[random.next() % order.size()]);
    arrangement.axes.resize(shape.size());
    arrangement.offset = random.one_in(6) ? 1 : element * random.between(0, 2);
    const std::size_t start = arrangement.offset;
    std::size_t span = element;
    for (const std::size_t axis : order) {
      if (random.one_in(3)) span += random.one_in(6) ? 1 : element * random.between(1, 3);
      const int direction = random.one_in(10) ? 0 : random.one_in(6) ? -1 : 1;
      arrangement.axes[axis] = {shape[axis], direction * static_cast<std::int64_t>(span)};
      if (direction < 0) arrangement.offset += span * (shape[axis] - 1);
      if (direction != 0) span *= shape[axis];
    }
    return start + span;
  }

  static std::uint64_t decoded(const unsigned char* at, std::size_t element,
                               const Arrangement& arrangement) {
    std::uint64_t bits = 0;
    for (std::size_t byte = 0; byte < element; ++byte) {
      bits |= std::uint64_t{at[arrangement.swapped ? element - 1 - byte : byte]} << 8 * byte;
    }
    if (arrangement.encoding == Encoding::truth) bits = bits != 0 ? 1 : 0;
    if (arrangement.encoding == Encoding::bf16) bits <<= 16;
    if (arrangement.encoding == Encoding::f16)
      bits = std::bit_cast<std::uint32_t>(half_value(static_cast<unsigned>(bits)));
    return bits;
  }

  static std::uint64_t random_bits(Random& random, DType dtype, Encoding encoding) {
    if (encoding == Encoding::f16) return random.between(0, 0x5640) | random.between(0, 1) << 15;
    const double value = is_signed(dtype) ? 200 * random.real() - 100 : 100 * random.real();
    std::uint64_t bits = 0;
    dispatch(dtype, [&]<class T>(T) {
      const auto element = static_cast<T>(random.one_in(4) ? 0 : value);
      std::memcpy(&bits, &element, sizeof(T));
    });
    return encoding == Encoding::bf16 ? bits >> 16 : bits;
  }
};

}  // namespace yoke::test

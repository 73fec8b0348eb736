// The arithmetic of a reduction along an axis, for both sides. A *rule* lifts an element to a
// total, joins two totals, and stores one as a result. All zero bytes is the identity of each
// total.
#pragma once

#include <cstdint>

#include "reduce/arithmetic.hpp"
#include "strided/element_map.hpp"
#include "yoke/reduce.hpp"

namespace yoke::detail {

template <class T>
struct FloatSumRule {
  using Word = WordOf<T>;
  using Total = double;

  bool narrows;  ///< The results are f32.

  [[nodiscard]] YOKE_HD Total lift(Word bits) const { return with_bits_of<T>(bits); }
  YOKE_HD static Total join(Total left, Total right) { return left + right; }

  YOKE_HD bool store(Total sum, void* results, std::uint64_t index) const {
    // The two sides make different NaNs of inf - inf.
    if (sum != sum) sum = with_bits_of<double>(std::uint64_t{0x7ff8} << 48);
    if (!narrows) {
      static_cast<double*>(results)[index] = sum;
    } else {
      static_cast<float*>(results)[index] =
          sum != sum ? with_bits_of<float>(0x7fc00000U) : static_cast<float>(sum);
    }
    return true;
  }
};

/// It adds keys, which for a signed type are each too high by the sign bit.
template <class Key>
struct WholeSumRule {
  using Word = Key;
  /// A piece is too short for narrower keys to fill 64 bits.
  using Total = std::conditional_t<sizeof(Key) == 8, KeySum, std::uint64_t>;

  KeyCode code;
  KeySum less_excess;  ///< What to add to the sum of all of a result's keys.

  [[nodiscard]] YOKE_HD Total lift(Word bits) const {
    if constexpr (sizeof(Key) == 8) {
      return KeySum::of(code.integer_key(bits));
    } else {
      return code.integer_key(bits);
    }
  }
  YOKE_HD static std::uint64_t join(std::uint64_t left, std::uint64_t right) {
    return left + right;
  }
  YOKE_HD static KeySum join(KeySum left, KeySum right) { return JoinTotals{}(left, right); }

  /// False if it does not fit.
  YOKE_HD bool store(KeySum keys, void* results, std::uint64_t index) const {
    add_to(keys, less_excess);
    static_cast<std::uint64_t*>(results)[index] = keys.low;
    return keys.high == (code.sign_bits != 0 ? 0 - (keys.low >> 63) : 0);
  }
  YOKE_HD bool store(std::uint64_t keys, void* results, std::uint64_t index) const {
    return store(KeySum::of(keys), results, index);
  }
};

/// It finds the greatest key, after turning their order round for a min. A NaN's is the greatest.
template <class Key>
struct ExtremeRule {
  using Word = Key;
  using Total = Key;

  KeyCode code;
  Key flip;
  Key infinity;  ///< Its bits, or all ones for an integer type.

  [[nodiscard]] YOKE_HD Total lift(Word bits) const {
    const auto key = static_cast<Key>(code.key(bits) ^ flip);
    if constexpr (sizeof(Key) < sizeof(float)) return key;
    // With a choice in its place, GCC does not vectorize a loop that joins these.
    const Key is_nan = (bits & static_cast<Key>(code.magnitude_bits)) > infinity;
    return static_cast<Key>(key | (0 - is_nan));
  }
  YOKE_HD static Total join(Total left, Total right) { return left > right ? left : right; }

  YOKE_HD bool store(Total key, void* results, std::uint64_t index) const {
    const bool is_nan = infinity != all_ones() && key == all_ones();
    const auto plain_nan = static_cast<Key>(infinity | infinity >> 1);
    static_cast<Key*>(results)[index] =
        is_nan ? plain_nan : code.bits_of(static_cast<Key>(key ^ flip));
    return true;
  }

  YOKE_HD static Key all_ones() { return static_cast<Key>(~std::uint64_t{0}); }
};

/// A piece's total, as it is joined to the others': a sum of narrow keys can then pass 64 bits.
template <class Rule>
YOKE_HD auto widened_total(typename Rule::Total total) {
  if constexpr (std::is_same_v<Rule, WholeSumRule<typename Rule::Word>> &&
                std::is_integral_v<typename Rule::Total>) {
    return KeySum::of(total);
  } else {
    return total;
  }
}

template <class Rule>
using WideTotal = decltype(widened_total<Rule>({}));

/// What decides the rule.
struct AlongKind {
  ReduceOp op;
  DType values;
  DType results;
  std::uint64_t length;
};

template <class Function>
auto with_rule(const AlongKind& kind, Function function) {
  const KeyCode code(kind.values);
  if (kind.op == ReduceOp::sum && is_float(kind.values)) {
    const bool narrows = kind.results == DType::f32;
    return kind.values == DType::f32 ? function(FloatSumRule<float>{narrows})
                                     : function(FloatSumRule<double>{narrows});
  }
  return dispatch_word(kind.values, [&]<class Key>(Key) {
    if (kind.op == ReduceOp::sum) {
      const unsigned shift = 8 * sizeof(Key) - 1;
      const std::uint64_t count = is_signed(kind.values) ? kind.length : 0;
      const KeySum not_excess{~(count << shift), ~(count >> (64 - shift))};
      return function(WholeSumRule<Key>{code, JoinTotals{}(not_excess, KeySum::of(1))});
    }
    const std::uint64_t infinity =
        is_float(kind.values) ? infinity_bits(kind.values) : ~std::uint64_t{0};
    const Key flip = kind.op == ReduceOp::min ? ExtremeRule<Key>::all_ones() : Key{0};
    return function(ExtremeRule<Key>{code, flip, static_cast<Key>(infinity)});
  });
}

}  // namespace yoke::detail

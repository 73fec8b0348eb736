// The arithmetic that turns a sample into a *slot*, which is a bin or a part of one. Both sides use
// it. Slots ascend with the samples. The first is for those too low, and the last two for those too
// high and for NaN.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "yoke/range.hpp"

namespace yoke::detail {

inline constexpr std::uint32_t outer_slots = 3;

/// For integers: a slot is a cell of 2^shift values, and no edge cuts through a cell.
/// Key is the unsigned type of the samples' width.
template <class Key>
struct CellMap {
  using Sample = Key;

  Key sign;   ///< Flipping this bit makes a signed sample ascend as an unsigned one.
  Key first;  ///< The first and last keys in a cell.
  Key last;
  Key top;  ///< The last in the range. One after `last` closes the last bin, and joins its cell.
  unsigned shift;
  std::uint32_t cells;

  /// A sample less this, modulo the key's width, is at most `last - first` if it is in a cell.
  [[nodiscard]] YOKE_HD Key first_sample() const { return static_cast<Key>(first ^ sign); }

  YOKE_HD std::uint32_t operator()(Key sample) const {
    const auto key = static_cast<Key>(sample ^ sign);
    const auto cell = static_cast<std::uint32_t>(static_cast<Key>(key - first) >> shift);
    const std::uint32_t slot = key > last ? cells + (key > top ? 1 : 0) : cell + 1;
    return key < first ? 0 : slot;
  }
};

/// The CPU's first try at a slot between nearly even edges, in a few steps of f32. A sample's
/// *mark* is its slot with a fraction, and only ever rises with the sample. The host has found that
/// the mark of each edge has a fraction below `doubt`. So a sample with a greater one is surely in
/// that slot.
struct RoughMap {
  static constexpr unsigned fraction_bits = 16;
  static constexpr std::int32_t one = 1 << fraction_bits;

  float lo;
  float scale;
  float first;         ///< The mark of `lo`.
  float last;          ///< One in the middle of the slot for those too high.
  std::int32_t doubt;  ///< 0 if there is no such map.

  /// That of a NaN is 0, and so in doubt.
  [[nodiscard]] std::int32_t mark(float value) const {
    constexpr float least = one / 2.0F;
    const float exact = (value - lo) * scale + first;
    const float inside = std::min(std::max(exact, least), last);
    return static_cast<std::int32_t>(exact == exact ? inside
                                                    : 0);  // NOLINT(misc-redundant-expression)
  }
};

/// From the quickest to the most general. The host takes the first that holds for every edge.
/// `widen` is for f32 samples, whose edges it computes in double.
enum class EdgeMethod : std::uint8_t { compute, widen, look_up, search };

/// For any samples: a slot is a bin. A multiplication finds the nearest edge, and one comparison
/// with that edge says on which side of it the sample lies.
///
/// The guess only ever rises with the sample. So if it finds each edge from that edge's own value,
/// which the host checks, it finds one of the two edges around any sample, however it rounds.
template <class T>
struct EdgeMap {
  using Sample = T;
  using Real = std::conditional_t<std::is_same_v<T, float>, float, double>;

  /// A double would round a 64-bit integer. So its stored edges are integers, and it has computed
  /// ones only near 0.
  static constexpr bool whole_edges = std::is_integral_v<T> && sizeof(T) == 8;
  using Edge = std::conditional_t<whole_edges, T, Real>;

  const Edge* edges;
  Real lo;
  Real step;
  Real top;  ///< The last edge. It is just above the range, which closes the last bin.
  Real scale;
  std::int32_t bins;
  EdgeMethod method;
  std::uint16_t sign = 0;  ///< The sign bit of 16-bit samples, which all come as unsigned.
  /// With `whole_edges`, how many a sample can pass. The others are stored as the greatest T.
  std::int32_t passable = 0;
  struct {
    double lo;
    double step;
    double scale;
    bool narrowed;
  } wide{};  ///< For EdgeMethod::widen.
  RoughMap rough{};

  [[nodiscard]] YOKE_HD auto value_of(T sample) const {
    if constexpr (sizeof(T) == 2) {
      return (sample ^ sign) - sign;
    } else {
      return sample;
    }
  }

  [[nodiscard]] YOKE_HD bool widens() const {
    return std::is_same_v<T, float> && method == EdgeMethod::widen;
  }

  YOKE_HD std::uint32_t operator()(T sample) const {
    if (method == EdgeMethod::compute) return by_computed_edge(sample);
    if (widens()) return by_wide_edge(sample);
    // Of a copy, or a kernel would keep all of its body in memory for the sake of that call.
    return method == EdgeMethod::look_up ? by_stored_edge(sample)
                                         : EdgeMap(*this).by_search(sample);
  }

  [[nodiscard]] YOKE_HD Real stepped_edge(std::int32_t edge) const {
    return static_cast<Real>(edge) * step + lo;
  }

  [[nodiscard]] YOKE_HD Real computed_edge(std::int32_t edge) const {
    const Real inner = stepped_edge(edge);
    return edge == bins ? top : inner;
  }

  [[nodiscard]] YOKE_HD Real guess(Real value) const { return (value - lo) * scale + Real{0.5}; }

  template <class Guess>
  [[nodiscard]] YOKE_HD std::int32_t edge_of(Guess edge) const {
    edge = edge > 0 ? edge : 0;
    const auto last = static_cast<Guess>(bins);
    return static_cast<std::int32_t>(edge < last ? edge : last);
  }

  [[nodiscard]] YOKE_HD std::int32_t nearest_edge(Real value) const {
    return edge_of(guess(value));
  }

  /// From `lo` up to this, by_computed_edge comes to by_inner_edge, which takes fewer steps.
  [[nodiscard]] YOKE_HD Real inner_end() const {
    const Real end = stepped_edge(bins) < top ? stepped_edge(bins) : top;
    return guess(end) < static_cast<Real>(bins + 1) ? end : lo;
  }

  [[nodiscard]] YOKE_HD std::uint32_t by_inner_edge(Real value) const {
    const auto edge = static_cast<std::int32_t>(guess(value));
    return static_cast<std::uint32_t>(edge + (value >= stepped_edge(edge) ? 1 : 0));
  }

  [[nodiscard]] YOKE_HD std::uint32_t by_computed_edge(T sample) const {
    const auto value = static_cast<Real>(value_of(sample));
    const std::int32_t edge = nearest_edge(value);
    return or_nan(value, edge + (value >= computed_edge(edge) ? 1 : 0));
  }

  [[nodiscard]] YOKE_HD std::uint32_t by_wide_edge(T sample) const {
    const auto value = static_cast<double>(sample);
    const std::int32_t edge = edge_of((value - wide.lo) * wide.scale + 0.5);
    const double exact = edge * wide.step + wide.lo;
    const double rounded = static_cast<float>(exact);
    const double inner = wide.narrowed ? rounded : exact;
    return or_nan(static_cast<Real>(value_of(sample)),
                  edge + (value >= (edge == bins ? top : inner) ? 1 : 0));
  }

  [[nodiscard]] YOKE_HD std::uint32_t by_stored_edge(T sample) const {
    const auto value = static_cast<Real>(value_of(sample));
    const std::int32_t edge = nearest_edge(value);
    return slot_after(sample, edge + (static_cast<Edge>(value_of(sample)) >= edges[edge] ? 1 : 0));
  }

  // Even bins rarely need it, so it is kept out of the unrolled loops.
  [[nodiscard, gnu::noinline]] YOKE_HD std::uint32_t by_search(T sample) const {
    const auto value = static_cast<Edge>(value_of(sample));
    std::int32_t passed = 0;
    for (std::int32_t beyond = bins + 1; passed < beyond;) {
      const std::int32_t middle = (passed + beyond) / 2;
      if (value >= edges[middle]) {
        passed = middle + 1;
      } else {
        beyond = middle;
      }
    }
    return slot_after(sample, passed);
  }

  /// The slot of a sample that is not below so many of the stored edges.
  [[nodiscard]] YOKE_HD std::uint32_t slot_after(T sample, std::int32_t passed) const {
    if (whole_edges && passed > passable) passed = passable;
    return or_nan(static_cast<Real>(value_of(sample)), passed);
  }

  [[nodiscard]] YOKE_HD std::uint32_t or_nan(Real value, std::int32_t slot) const {
    // NOLINTNEXTLINE(misc-redundant-expression): true for all but NaN, on the host and the device.
    return static_cast<std::uint32_t>(value == value ? slot : bins + 2);
  }
};

/// For one pass of the search for percentiles. A sample's *key* is its bits, changed so that keys
/// ascend with the samples. Those that begin with a wanted prefix are counted by their next digit.
struct DigitMap {
  std::uint64_t sign;      ///< The top bit of a signed type, or 0.
  std::uint64_t infinity;  ///< Its bits, or 0 for an integer type.
  unsigned shift;          ///< How many bits come after the digit.
  unsigned digit_bits;
  std::uint32_t wanted;  ///< How many prefixes each group has.
  const std::uint64_t* prefixes;

  /// Each group has its own count of NaNs, so theirs is an inner slot: the last.
  [[nodiscard]] YOKE_HD std::uint32_t nan_slot() const { return (wanted << digit_bits) + 1; }
  [[nodiscard]] YOKE_HD std::uint32_t slots() const { return nan_slot() + outer_slots; }

  template <class Word>
  [[nodiscard]] YOKE_HD bool is_nan(Word bits) const {
    return infinity != 0 && static_cast<Word>(bits & ~sign) > static_cast<Word>(infinity);
  }
  /// The prefix and the digit.
  template <class Word>
  [[nodiscard]] YOKE_HD Word digits_of(Word bits) const {
    const bool negative = infinity != 0 && static_cast<Word>(bits & sign) != 0;
    const auto key = static_cast<Word>(bits ^ static_cast<Word>(negative ? ~Word{0} : sign));
    return static_cast<Word>(key >> shift);
  }
  [[nodiscard]] YOKE_HD std::uint32_t slot_of(std::uint32_t which, std::uint32_t digits) const {
    return 1 + (which << digit_bits) + (digits & ((1U << digit_bits) - 1));
  }

  /// A group's prefixes ascend. Of equal ones, the first gets the sample.
  template <class Word>
  YOKE_HD std::uint32_t operator()(Word bits, std::uint32_t group) const {
    if (is_nan(bits)) return nan_slot();
    const std::uint64_t digits = digits_of(bits);
    const std::uint64_t prefix = digits >> digit_bits;
    const std::uint64_t* const own = prefixes + std::size_t{group} * wanted;
    std::uint32_t which = 0;
    for (std::uint32_t left = wanted; left > 1; left -= left / 2) {
      which += own[which + left / 2 - 1] < prefix ? left / 2 : 0;
    }
    return own[which] == prefix ? slot_of(which, static_cast<std::uint32_t>(digits)) : 0;
  }

  /// NaNs are counted. A negative weight spoils its sum, so that the search can refuse it.
  [[nodiscard]] YOKE_HD double amount(std::uint32_t slot, double weight) const {
    if (slot == nan_slot()) return 1;
    return weight < 0 ? std::numeric_limits<double>::quiet_NaN() : weight;
  }

  [[nodiscard]] std::uint64_t bits_of(std::uint64_t key) const {
    return key ^ (infinity != 0 && (key & sign) == 0 ? sign | (sign - 1) : sign);
  }
};

// A row has a place for each of its `cells`, and the three outer ones.

YOKE_HD inline bool is_inner(std::uint32_t place, std::uint32_t cells) { return place - 1 < cells; }

/// 0 for below, 1 for above and 2 for NaN.
YOKE_HD inline std::uint32_t outer_index(std::uint32_t place, std::uint32_t cells) {
  return place == 0 ? 0 : place - cells;
}

/// The place in a row of `cells` times `next_cells`. A point that is outside counts as below.
YOKE_HD inline std::uint32_t joint_place(std::uint32_t place, std::uint32_t cells,
                                         std::uint32_t next, std::uint32_t next_cells) {
  return is_inner(place, cells) && is_inner(next, next_cells) ? (place - 1) * next_cells + next : 0;
}

}  // namespace yoke::detail

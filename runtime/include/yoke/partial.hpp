// The result of a piece of the data, from which that of the whole is made.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "yoke/detail/packet.hpp"

namespace yoke {

/// `first.merge(next)` makes `first` the result of its own piece and the one that follows it.
///
/// A Partial can be serialized if it is trivially copyable and holds no pointer. One with vectors
/// or strings lists its members: `auto fields() { return std::tie(counts, total); }`.
/// One whose pieces may be merged out of order can say `static constexpr bool any_order = true`.
template <class P>
concept Partial = std::default_initializable<P> && std::movable<P> &&
                  requires(P& first, const P& next) { first.merge(next); };

/// The bytes are for another process of the same build, and not for keeping.
template <Partial P>
std::string serialize(const P& partial) {
  return detail::pack(partial);
}

/// Throws InvalidArgument if there are too few bytes for a P, or too many.
template <Partial P>
P deserialize(std::string_view bytes) {
  P partial{};
  detail::unpack(bytes, partial);
  if (!bytes.empty()) throw InvalidArgument("the serialized bytes go on past their end");
  return partial;
}

/// Takes the results of numbered pieces in any order, and merges them in one that depends only on
/// how many there are: 0 with 1, 2 with 3, then those pairs, and so on. So a float sum has the same
/// bits whoever ran which piece. It is a Partial itself, and so can be sent and merged.
template <Partial P>
class Partials {
 public:
  void add(std::uint64_t piece, P result) { insert({piece, 1, std::move(result)}); }

  void merge(Partials others) {
    // In order, so that each is inserted at the end.
    std::vector<Span> all = std::exchange(spans_, {});
    const auto middle = all.insert(all.end(), std::move_iterator(others.spans_.begin()),
                                   std::move_iterator(others.spans_.end()));
    std::ranges::inplace_merge(all, middle, {}, &Span::first);
    for (Span& span : all) insert(std::move(span));
  }

  /// Throws InvalidArgument if there are no pieces, or if the order counts and one is missing.
  [[nodiscard]] P whole() && {
    if (spans_.empty()) throw InvalidArgument("there are no pieces to combine");
    while (spans_.size() > 1) join(std::prev(spans_.end(), 2));
    if (!any_order && spans_.front().first != 0) refuse(0);
    return std::move(spans_.front().result);
  }

  auto fields() { return std::tie(spans_); }

 private:
  static constexpr bool any_order = requires { requires P::any_order; };

  /// Consecutive pieces that are merged already.
  struct Span {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    P result{};

    auto fields() { return std::tie(first, count, result); }
  };
  using Position = std::vector<Span>::iterator;

  [[noreturn]] static void refuse(std::uint64_t piece) {
    throw InvalidArgument("piece " + std::to_string(piece) + " is missing, or was given twice");
  }

  void insert(Span span) {
    if (any_order && !spans_.empty()) return spans_.front().result.merge(span.result);
    const auto place = std::ranges::lower_bound(spans_, span.first, {}, &Span::first);
    for (auto at = spans_.insert(place, std::move(span));;) {
      const bool is_right_half = at->first / at->count % 2 == 1;
      if (is_right_half ? at == spans_.begin() : std::next(at) == spans_.end()) return;
      const auto left = is_right_half ? std::prev(at) : at;
      const auto right = std::next(left);
      if (left->count != right->count || left->first + left->count != right->first) return;
      at = join(left);
    }
  }

  /// Merges the span after `left` into it.
  Position join(Position left) {
    const auto right = std::next(left);
    const std::uint64_t end = left->first + left->count;
    if (end != right->first) refuse(std::min(end, right->first));
    left->result.merge(right->result);
    left->count += right->count;
    return std::prev(spans_.erase(right));
  }

  std::vector<Span> spans_;  ///< By their first piece.
};

}  // namespace yoke

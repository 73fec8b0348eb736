// A set of indices, held as ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "yoke/range.hpp"

namespace yoke::detail {

inline Range intersect(Range one, Range other) {
  const std::uint64_t begin = std::max(one.begin, other.begin);
  return {begin, std::max(begin, std::min(one.end, other.end))};
}

/// The shortest range that has both.
inline Range hull(Range one, Range other) {
  if (one.empty() || other.empty()) return one.empty() ? other : one;
  return {std::min(one.begin, other.begin), std::max(one.end, other.end)};
}

inline bool contains(Range outer, Range inner) {
  return inner.empty() || (outer.begin <= inner.begin && inner.end <= outer.end);
}

class RangeSet {
 public:
  void add(Range range) {
    if (range.empty()) return;
    remove(range);
    if (const auto after = ends_.find(range.end); after != ends_.end()) {
      range.end = after->second;
      ends_.erase(after);
    }
    const auto next = ends_.lower_bound(range.begin);
    if (next != ends_.begin() && std::prev(next)->second == range.begin)
      range.begin = std::prev(next)->first;
    ends_[range.begin] = range.end;
  }

  void remove(Range range) {
    for (const Range part : present(range)) {
      const auto holder = std::prev(ends_.upper_bound(part.begin));
      if (part.end < holder->second) ends_[part.end] = holder->second;
      holder->second = part.begin;
      if (holder->first == part.begin) ends_.erase(holder);
    }
  }

  /// The parts of `range` that are in the set, in order.
  [[nodiscard]] std::vector<Range> present(Range range) const {
    std::vector<Range> parts;
    auto each = ends_.upper_bound(range.begin);
    if (each != ends_.begin()) --each;
    for (; each != ends_.end() && each->first < range.end; ++each) {
      const Range part = intersect(range, {each->first, each->second});
      if (!part.empty()) parts.push_back(part);
    }
    return parts;
  }

  /// Those that are not.
  [[nodiscard]] std::vector<Range> absent(Range range) const {
    std::vector<Range> gaps;
    for (const Range part : present(range)) {
      if (range.begin < part.begin) gaps.push_back({range.begin, part.begin});
      range.begin = part.end;
    }
    if (!range.empty()) gaps.push_back(range);
    return gaps;
  }

  /// How many indices of `range` are in the set.
  [[nodiscard]] std::uint64_t count(Range range) const {
    std::uint64_t total = 0;
    for (const Range part : present(range)) total += part.size();
    return total;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> ends_;  ///< By their beginnings. No two touch.
};

}  // namespace yoke::detail

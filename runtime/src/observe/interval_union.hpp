// The length of a union of intervals: a GPU with three leases in flight is busy only once.
#pragma once

#include <algorithm>
#include <vector>

#include "yoke/observer.hpp"

namespace yoke::detail {

class IntervalUnion {
 public:
  /// Returns how much of the interval no earlier one covers. Any order works; it takes constant
  /// time when the intervals come roughly in order.
  Clock::duration add(Clock::time_point begin, Clock::time_point end) {
    auto last = covered_.end();
    while (last != covered_.begin() && (last - 1)->begin > end) --last;
    Clock::duration known{};
    auto first = last;
    while (first != covered_.begin() && (first - 1)->end >= begin) {
      --first;
      known += first->end - first->begin;
      begin = std::min(begin, first->begin);
      end = std::max(end, first->end);
    }
    covered_.insert(covered_.erase(first, last), {begin, end});
    return end - begin - known;
  }

  void clear() { covered_.clear(); }

 private:
  struct Interval {
    Clock::time_point begin;
    Clock::time_point end;
  };
  std::vector<Interval> covered_;  ///< Disjoint and ascending.
};

}  // namespace yoke::detail

// The atomic cursors that claims come from. They are relaxed: a cursor only divides the tasks,
// whose data is ordered by flags and joins.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "yoke/workload.hpp"

namespace yoke::detail {

/// One side's tasks under a static split. The tasks are cut into stripes; the CPU has the start of
/// each and the GPU the rest, so that the CPU has floor(tasks * alpha) in all.
struct Share {
  std::uint64_t tasks = 0;
  Side side = Side::cpu;
  double alpha = 1;
  std::uint64_t stripe = std::uint64_t{1} << 63;

  /// This side's next run of consecutive tasks, from `task` on. Empty if there is none.
  [[nodiscard]] Range next_from(std::uint64_t task) const {
    if (count_from(task) == 0) return {};
    for (std::uint64_t start = stripe_start(task);; start += stripe) {
      const Range part = part_of_stripe(start);
      if (!part.empty() && part.end > task) return {std::max(part.begin, task), part.end};
    }
  }

  /// How many of this side's tasks there are from `task` on.
  [[nodiscard]] std::uint64_t count_from(std::uint64_t task) const {
    if (task >= tasks) return 0;
    const std::uint64_t start = stripe_start(task);
    const std::uint64_t end = std::min(start + stripe, tasks);
    const Range part = part_of_stripe(start);
    const std::uint64_t cpu_later = cpu_quota(tasks) - cpu_quota(end);
    return part.end - std::clamp(task, part.begin, part.end) +
           (side == Side::cpu ? cpu_later : tasks - end - cpu_later);
  }

 private:
  [[nodiscard]] std::uint64_t stripe_start(std::uint64_t task) const {
    return task < stripe ? 0 : task - task % stripe;  // Most runs have one stripe, and no division.
  }

  [[nodiscard]] std::uint64_t cpu_quota(std::uint64_t count) const {
    return static_cast<std::uint64_t>(static_cast<double>(count) * alpha);
  }

  [[nodiscard]] Range part_of_stripe(std::uint64_t start) const {
    const std::uint64_t end = std::min(start + stripe, tasks);
    const std::uint64_t cut = start + cpu_quota(end) - cpu_quota(start);
    return side == Side::cpu ? Range{start, cut} : Range{cut, end};
  }
};

/// Hands out each task of a share once, in ascending order.
class Cursor {
 public:
  explicit Cursor(Share share) : share_(share) {}

  /// Up to `most` consecutive tasks. Empty when none is left.
  Range claim(std::uint64_t most) {
    std::uint64_t cursor = cursor_.load(std::memory_order_relaxed);
    while (true) {
      Range next = share_.next_from(cursor);
      if (next.empty()) return {};
      next.end = next.begin + std::min(most, next.size());
      if (cursor_.compare_exchange_weak(cursor, next.end, std::memory_order_relaxed)) return next;
    }
  }

  [[nodiscard]] std::uint64_t unclaimed() const {
    return share_.count_from(cursor_.load(std::memory_order_relaxed));
  }

 private:
  Share share_;
  [[maybe_unused]] CacheLineGap before_{};
  std::atomic<std::uint64_t> cursor_{0};
  [[maybe_unused]] CacheLineGap after_{};
};

/// Hands out each task of a range once, from either end. A claim first takes its count from what is
/// left and only then moves its end, so the ends never cross. A count is a multiple of `step`, even
/// where `most` is less than that.
class alignas(64) TwoEndedCursor {
 public:
  explicit TwoEndedCursor(Range tasks)
      : left_(tasks.size()), front_(tasks.begin), back_(tasks.end) {}

  Range claim_front(std::uint64_t most, std::uint64_t step = 1) {
    const std::uint64_t count = take(most, step);
    const std::uint64_t begin = front_.fetch_add(count, std::memory_order_relaxed);
    return {begin, begin + count};
  }

  Range claim_back(std::uint64_t most, std::uint64_t step = 1) {
    const std::uint64_t count = take(most, step);
    const std::uint64_t end = back_.fetch_sub(count, std::memory_order_relaxed);
    return {end - count, end};
  }

  [[nodiscard]] std::uint64_t unclaimed(std::uint64_t step = 1) const {
    return whole_steps(left_.load(std::memory_order_relaxed), step);
  }

 private:
  static std::uint64_t whole_steps(std::uint64_t count, std::uint64_t step) {
    return step == 1 ? count : count - count % step;
  }

  std::uint64_t take(std::uint64_t most, std::uint64_t step) {
    for (std::uint64_t left = unclaimed();;) {
      const std::uint64_t count = whole_steps(std::min(left, std::max(most, step)), step);
      if (left_.compare_exchange_weak(left, left - count, std::memory_order_relaxed)) return count;
    }
  }

  std::atomic<std::uint64_t> left_;
  std::atomic<std::uint64_t> front_;
  std::atomic<std::uint64_t> back_;
};

}  // namespace yoke::detail

// A figure that is measured again and again.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

namespace yoke::detail {

/// Of the last few samples, so that it follows a change and ignores an outlier. Threads may share
/// it. Relaxed throughout: it only steers, and a reader may miss the newest sample.
class Estimate {
 public:
  static constexpr std::size_t kept = 8;

  /// A sample of 0 stands for none.
  void add(double sample) {
    if (sample <= 0) return;
    samples_.at(added_.fetch_add(1, relaxed) % kept).store(sample, relaxed);
    std::array<double, kept> sorted{};
    std::ranges::copy(samples_, sorted.begin());
    std::ranges::sort(sorted);
    const auto empty = static_cast<std::size_t>(std::ranges::count(sorted, 0.0));
    const double lower = sorted.at((empty + kept - 1) / 2);
    usual_.store(empty < kept / 2 ? (lower + sorted.at((empty + kept) / 2)) / 2 : lower, relaxed);
    least_.store(sorted.at(empty), relaxed);
  }
  /// No other thread may be using it.
  void forget() {
    std::ranges::fill(samples_, 0.0);
    added_ = 0;
  }

  [[nodiscard]] std::size_t count() const { return std::min(added_.load(relaxed), kept); }
  /// The median. Of a few it is the lower one, since a disturbance only ever slows things down.
  [[nodiscard]] double usual(double if_unknown = 0) const {
    return count() != 0 ? usual_.load(relaxed) : if_unknown;
  }
  [[nodiscard]] double latest() const {
    return samples_.at((added_.load(relaxed) - 1) % kept).load(relaxed);
  }
  /// How far below the median the best sample lies.
  [[nodiscard]] double spread() const { return count() != 0 ? usual() - least_.load(relaxed) : 0; }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  std::array<std::atomic<double>, kept> samples_{};
  std::atomic<std::size_t> added_{0};
  std::atomic<double> usual_{0};
  std::atomic<double> least_{0};
};

}  // namespace yoke::detail

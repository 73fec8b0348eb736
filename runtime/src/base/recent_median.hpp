// The usual value of a figure that many threads measure.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

namespace yoke::detail {

/// Of the last few samples, so that it follows a change and ignores an outlier. Relaxed throughout:
/// it only steers, and a reader may miss the newest sample.
class RecentMedian {
 public:
  /// `sample` is above 0.
  void add(double sample) {
    samples_.at(added_.fetch_add(1, std::memory_order_relaxed) % samples_.size())
        .store(sample, std::memory_order_relaxed);
  }

  /// The lower of the middle two; 0 if there is no sample.
  [[nodiscard]] double value() const {
    std::array<double, kept> known{};
    std::ptrdiff_t count = 0;
    for (const std::atomic<double>& sample : samples_) {
      const double held = sample.load(std::memory_order_relaxed);
      if (held > 0) known.at(static_cast<std::size_t>(count++)) = held;
    }
    if (count == 0) return 0;
    auto* const middle = known.begin() + (count - 1) / 2;
    std::nth_element(known.begin(), middle, known.begin() + count);
    return *middle;
  }

 private:
  static constexpr std::size_t kept = 16;

  std::array<std::atomic<double>, kept> samples_{};
  std::atomic<std::size_t> added_{0};
};

}  // namespace yoke::detail

// What the cost model keeps of each choice for a kind of job, and when a loser runs again.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/estimate.hpp"

namespace yoke::detail {

/// Waking threads and filling caches can delay any run by this long.
inline constexpr double jitter_seconds = 1e-3;
/// A choice may be this much quicker than a forecast that rests on one run or none.
inline constexpr double doubt = 0.25;
/// The share of the time that goes on trying a loser again. A job mostly has two losers.
inline constexpr double curiosity = 0.01;

/// A very short job speeds up over its first runs, as the workers and their caches warm up.
inline double warming(double seconds) { return std::min(doubt * jitter_seconds, seconds); }

struct Trials {
  Estimate seconds;
  double waited = 0;  ///< The time given to other choices since its last run.

  void add(double sample) {
    seconds.add(sample);
    in_mean_ = std::min(in_mean_ + 1, 4 * Estimate::kept);
    mean_ += (sample - mean_) / static_cast<double>(in_mean_);
    waited = 0;
  }
  void forget() {
    seconds.forget();
    in_mean_ = 0;
  }
  /// The median of its last few runs, or its longer mean if that is somewhat lower. A loser keeps
  /// this figure until its next try, so a bad streak alone should not make it one.
  [[nodiscard]] double expected() const {
    const double lately = seconds.usual();
    return lately < (1 + 2 * doubt) * mean_ ? std::min(lately, mean_) : lately;
  }
  /// Whether it should have two more runs, if each takes `loss` more than the `best`.
  [[nodiscard]] bool is_due(double loss, double best) const {
    return curiosity * waited >= 2 * std::max(loss, 0.0) + doubt * best + warming(best);
  }

 private:
  double mean_ = 0;
  std::size_t in_mean_ = 0;
};

}  // namespace yoke::detail

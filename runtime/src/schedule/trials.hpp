// What a model keeps of each way to run a job, and when a way that has lost runs again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>

#include "base/estimate.hpp"

namespace yoke::detail {

/// Waking threads and filling caches can delay any run by this long.
inline constexpr double jitter_seconds = 1e-3;
/// A way may be this much quicker than a forecast that rests on one run or none.
inline constexpr double doubt = 0.25;
/// The share of the time that goes on trying a loser again. There are mostly two.
inline constexpr double curiosity = 0.01;

/// A very short job speeds up over its first runs, as the workers and their caches warm up.
inline double warming(double seconds) { return std::min(doubt * jitter_seconds, seconds); }

struct Trials {
  Estimate seconds;
  double waited = 0;  ///< The time given to other ways since its last run.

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
  /// A way that is dropped keeps its last figure, so a bad streak would rule a quicker but less
  /// steady way out until its next try. Its longer mean prevents that, unless much has changed.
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

/// A model that has met very many kinds of job starts afresh.
template <class Kind, class Record>
Record& record_for(std::map<Kind, Record>& records, const Kind& kind) {
  constexpr std::size_t most_kinds = 4096;
  if (records.size() >= most_kinds) records.clear();
  return records[kind];
}

}  // namespace yoke::detail

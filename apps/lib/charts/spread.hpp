// How far the runs behind a time differ, and whether two times differ by more than that.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace yoke::charts {

struct MedianTime {
  double seconds = 0;
  /// The slowest run less the fastest, over the median. One run has none.
  std::optional<double> spread{};

  /// There must be a run.
  static MedianTime of(const std::vector<double>& runs);
};

/// How much longer `time` is than `base`, as a share of `base`. It is 0 if the runs of either
/// differ by as much, and none if a spread is not known.
std::optional<double> difference(const MedianTime& time, const MedianTime& base);

/// "4.2%", or "unknown".
std::string spread_text(std::optional<double> spread);

/// "+12.0%", "none" or "unknown".
std::string difference_text(std::optional<double> difference);

}  // namespace yoke::charts

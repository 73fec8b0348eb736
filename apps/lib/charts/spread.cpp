#include "charts/spread.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "charts/table.hpp"
#include "charts/turns.hpp"

namespace yoke::charts {

MedianTime MedianTime::of(const std::vector<double>& runs) {
  const double middle = median(runs);
  if (runs.size() == 1 || middle <= 0) return {middle};
  const auto [fastest, slowest] = std::ranges::minmax(runs);
  return {middle, (slowest - fastest) / middle};
}

std::optional<double> difference(const MedianTime& time, const MedianTime& base) {
  if (!time.spread || !base.spread) return std::nullopt;
  const double noise = std::max(*time.spread * time.seconds, *base.spread * base.seconds);
  return std::abs(time.seconds - base.seconds) <= noise ? 0 : time.seconds / base.seconds - 1;
}

std::string spread_text(std::optional<double> spread) {
  return spread ? percent_text(*spread) : "unknown";
}

std::string difference_text(std::optional<double> difference) {
  if (!difference) return "unknown";
  return *difference == 0 ? "none" : fmt::format("{:+.1f}%", 100 * *difference);
}

}  // namespace yoke::charts

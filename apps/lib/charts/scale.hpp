// An axis of a chart: its limits, its ticks, and where a value lies on it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "charts/svg.hpp"

namespace yoke::charts {

/// Maps values to pixels, over round limits that take in all of `values` that the axis shows.
class Scale {
 public:
  Scale(Axis axis, std::span<const double> values, double from_pixel, double to_pixel);

  [[nodiscard]] double operator()(double value) const;

  /// These draw grid lines across `area`, with the ticks and the label outside it.
  void draw_below(Svg& svg, Rectangle area) const;
  void draw_left(Svg& svg, Rectangle area) const;

  /// The room that the two need.
  static constexpr double room_below = 52;
  static constexpr double room_left = 76;

 private:
  Axis axis_;
  std::vector<double> ticks_;  ///< At least two. The first and the last are the limits.
  double from_pixel_;
  double to_pixel_;
};

}  // namespace yoke::charts

// A line chart, from numbers to an SVG document. A value that its axis cannot show is left out.
#pragma once

#include <string>
#include <vector>

#include "charts/scale.hpp"

namespace yoke::study {

struct LineChart {
  struct Series {
    std::string name;
    std::vector<Point> points{};
    std::string_view colour{};  ///< By default the next in turn.
  };
  /// A dashed line across the chart, for a figure that does not depend on x.
  struct Level {
    std::string name;
    double y = 0;
  };

  std::string title{};
  std::string subtitle{};  ///< The place for the device and the data.
  Axis x{};
  Axis y{};
  std::vector<Series> series{};
  std::vector<Level> levels{};
  bool dots = true;
};

std::string to_svg(const LineChart& chart);

}  // namespace yoke::study

// Whole charts, from numbers to an SVG document. A value that its axis cannot show is left out.
#pragma once

#include <string>
#include <vector>

#include "charts/plot.hpp"

namespace yoke::study {

struct LineChart {
  struct Series {
    std::string name;
    std::vector<Point> points{};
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
};

/// Horizontal bars, from the top down.
struct BarChart {
  struct Bar {
    std::string label;
    double value = 0;
    std::string note{};     ///< Written at the bar's end, such as "64.0 GB/s".
    std::string kind{};     ///< Bars of one kind share a colour, which the legend names.
    std::string section{};  ///< A heading, drawn wherever it differs from the bar before.
  };

  std::string title{};
  std::string subtitle{};
  Axis axis{};
  std::vector<Bar> bars{};
};

std::string to_svg(const LineChart& chart);
std::string to_svg(const BarChart& chart);

}  // namespace yoke::study

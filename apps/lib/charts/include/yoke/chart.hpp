// Charts, as numbers. A command puts one in its Result, and the program draws it as SVG.
#pragma once

#include <array>
#include <cmath>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace yoke::charts {

struct Point {
  double x = 0;
  double y = 0;
};

namespace colour {
inline constexpr std::string_view ink = "#1f2933", muted = "#616e7c", grid = "#e4e7eb";
// These stay apart under the common kinds of colour blindness.
inline constexpr std::string_view blue = "#0072b2", green = "#009e73", red = "#d55e00",
                                  pink = "#cc79a7", orange = "#e69f00", sky = "#56b4e9",
                                  slate = "#3e4c59", grey = "#9aa5b1";
inline constexpr std::array series{blue, green, red, pink, orange, sky, slate, grey};
}  // namespace colour

struct Axis {
  std::string label{};       ///< With its unit: "time (ms)".
  bool logarithmic = false;  ///< It then has no place for values that are not positive.
  bool from_zero = true;     ///< If it is linear.

  [[nodiscard]] bool shows(double value) const {
    return std::isfinite(value) && (!logarithmic || value > 0);
  }
};

/// A point that its axes cannot show is left out.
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

/// A grid of cells, each the darker the higher its value. One that is not positive is blank.
struct ShadeMap {
  std::string title{};
  std::string subtitle{};
  std::string label{};  ///< What the values are.
  Axis x{};
  Axis y{};  ///< It runs down the page.
  /// Where the columns and the rows begin, and where the last of each ends.
  std::vector<double> x_edges{};
  std::vector<double> y_edges{};
  std::vector<std::vector<double>> rows{};
};

using Chart = std::variant<LineChart, ShadeMap>;

}  // namespace yoke::charts

// From a chart's numbers to an SVG document.
#pragma once

#include <string>

#include "yoke/chart.hpp"

namespace yoke::charts {

std::string to_svg(const LineChart& chart);
std::string to_svg(const ShadeMap& map);

}  // namespace yoke::charts

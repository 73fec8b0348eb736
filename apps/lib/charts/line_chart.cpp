#include "charts/line_chart.hpp"

namespace yoke::study {

std::string to_svg(const LineChart& chart) {
  constexpr double width = 860;
  constexpr double height = 340;
  std::vector<LegendEntry> legend;
  std::vector<double> xs;
  std::vector<double> ys;
  for (const auto& series : chart.series) {
    legend.push_back(
        {series.name, series.colour.empty() ? colour::series.at(legend.size()) : series.colour});
    for (const Point& point : series.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  for (const auto& level : chart.levels) {
    legend.push_back({level.name, colour::series.at(legend.size())});
    ys.push_back(level.y);
  }
  Svg svg(width, chart.title, chart.subtitle);
  const double top = svg.legend(legend);
  const Box area{Scale::room_left, top, width - 2 * Svg::margin, top + height};
  const Scale x(chart.x, xs, area.left, area.right);
  const Scale y(chart.y, ys, area.bottom, area.top);
  x.draw_below(svg, area);
  y.draw_left(svg, area);

  for (std::size_t i = 0; i < chart.levels.size(); ++i) {
    if (!chart.y.shows(chart.levels[i].y)) continue;
    const double level = y(chart.levels[i].y);
    svg.line({area.left, level}, {area.right, level},
             {legend[chart.series.size() + i].colour, 2, true});
  }
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    std::vector<Point> pixels;
    for (const Point& p : chart.series[i].points) {
      if (chart.x.shows(p.x) && chart.y.shows(p.y)) pixels.push_back({x(p.x), y(p.y)});
    }
    svg.polyline(pixels, {legend[i].colour, 2});
    if (!chart.dots) continue;
    for (const Point& pixel : pixels) svg.dot(pixel, 3.5, legend[i].colour);
  }
  return svg.document(area.bottom + Scale::room_below);
}

}  // namespace yoke::study

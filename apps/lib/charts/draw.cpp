#include "charts/draw.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "charts/scale.hpp"

namespace yoke::charts {

constexpr double page_width = 860;

std::string to_svg(const LineChart& chart) {
  constexpr double height = 340;
  std::vector<LegendEntry> legend;
  const auto next_colour = [&] { return colour::series[legend.size() % colour::series.size()]; };
  std::vector<double> xs;
  std::vector<double> ys;
  for (const auto& series : chart.series) {
    legend.push_back({series.name, series.colour.empty() ? next_colour() : series.colour});
    for (const Point& point : series.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  for (const auto& level : chart.levels) {
    legend.push_back({level.name, next_colour()});
    ys.push_back(level.y);
  }
  Svg svg(page_width, chart.title, chart.subtitle);
  const double top = svg.legend(legend);
  const Rectangle area{Scale::room_left, top, page_width - 2 * Svg::margin, top + height};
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

std::string to_svg(const ShadeMap& map) {
  double most = 0;
  for (const std::vector<double>& row : map.rows) {
    for (const double value : row) most = std::isfinite(value) ? std::max(most, value) : most;
  }
  Svg svg(page_width, map.title, map.subtitle);
  const double top = svg.legend(
      std::array{LegendEntry{fmt::format("darkest: {:.6g}; {}", most, map.label), "#000033"}});
  const Rectangle area{Scale::room_left, top, page_width - 2 * Svg::margin, top + 400};
  const Scale x(map.x, map.x_edges, area.left, area.right);
  const Scale y(map.y, map.y_edges, area.top, area.bottom);
  x.draw_below(svg, area);
  y.draw_left(svg, area);
  for (std::size_t row = 0; row < map.rows.size(); ++row) {
    for (std::size_t column = 0; column < map.rows[row].size(); ++column) {
      if (!(map.rows[row][column] > 0)) continue;
      const double light = 1 - std::min(1.0, map.rows[row][column] / most);
      svg.rect({x(map.x_edges.at(column)), y(map.y_edges.at(row)), x(map.x_edges.at(column + 1)),
                y(map.y_edges.at(row + 1))},
               fmt::format("rgb({:.0f},{:.0f},{:.0f})", 220 * light * light, 235 * light,
                           51 + 204 * light));
    }
  }
  return svg.document(area.bottom + Scale::room_below);
}

}  // namespace yoke::charts

#include "charts/charts.hpp"

#include <algorithm>
#include <utility>

namespace yoke::study {
namespace {

constexpr double chart_width = 860;
constexpr double bar_row = 24;

Legend legend_of(const std::vector<std::string>& names) {
  std::vector<LegendEntry> entries;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) entries.push_back({names[i], colour::series(i)});
  }
  return {std::move(entries), chart_width - 2 * Svg::margin};
}

/// A blank page with its heading and legend, and room below `area` for an axis.
struct ChartPage {
  ChartPage(std::string_view title, std::string_view subtitle, const Legend& legend, double left,
            double right, double height)
      : area{left, Svg::heading_height + legend.height(), chart_width - right,
             Svg::heading_height + legend.height() + height},
        svg(chart_width, area.bottom + Scale::room_below, title, subtitle) {
    legend.draw(svg, {Svg::margin, Svg::heading_height});
  }

  Box area;
  Svg svg;
};

bool starts_section(const BarChart& chart, std::size_t bar) {
  const std::string& section = chart.bars[bar].section;
  return !section.empty() && (bar == 0 || section != chart.bars[bar - 1].section);
}

}  // namespace

std::string to_svg(const LineChart& chart) {
  std::vector<std::string> names;
  std::vector<double> xs;
  std::vector<double> ys;
  for (const auto& series : chart.series) {
    names.push_back(series.name);
    for (const Point& point : series.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  for (const auto& level : chart.levels) {
    names.push_back(level.name);
    ys.push_back(level.y);
  }
  auto [area, svg] = ChartPage(chart.title, chart.subtitle, legend_of(names), Scale::room_left,
                               2 * Svg::margin, 340);
  const Scale x(chart.x, xs, area.left, area.right);
  const Scale y(chart.y, ys, area.bottom, area.top);
  x.draw_below(svg, area);
  y.draw_left(svg, area);

  for (std::size_t i = 0; i < chart.levels.size(); ++i) {
    if (!chart.y.shows(chart.levels[i].y)) continue;
    const double level = y(chart.levels[i].y);
    svg.line({area.left, level}, {area.right, level},
             {colour::series(chart.series.size() + i), 2, true});
  }
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    std::vector<Point> pixels;
    for (const Point& p : chart.series[i].points) {
      if (chart.x.shows(p.x) && chart.y.shows(p.y)) pixels.push_back({x(p.x), y(p.y)});
    }
    svg.polyline(pixels, {colour::series(i), 2});
    for (const Point& pixel : pixels) svg.dot(pixel, 3.5, colour::series(i));
  }
  return svg.document();
}

std::string to_svg(const BarChart& chart) {
  std::vector<std::string> kinds;
  std::vector<double> values;
  double labels = 0;
  double notes = 0;
  double rows = 0;
  for (std::size_t i = 0; i < chart.bars.size(); ++i) {
    const BarChart::Bar& bar = chart.bars[i];
    if (std::ranges::count(kinds, bar.kind) == 0) kinds.push_back(bar.kind);
    values.push_back(bar.value);
    labels = std::clamp(text_width(bar.label), labels, chart_width / 2);
    notes = std::clamp(text_width(bar.note), notes, chart_width / 4);
    rows += starts_section(chart, i) ? 2 : 1;
  }
  auto [area, svg] = ChartPage(chart.title, chart.subtitle, legend_of(kinds),
                               Svg::margin + labels + 12, Svg::margin + notes + 8, rows * bar_row);
  const Scale x(chart.axis, values, area.left, area.right);
  x.draw_below(svg, area);

  const double base = chart.axis.logarithmic ? area.left : x(0);
  double y = area.top + bar_row / 2;
  for (std::size_t i = 0; i < chart.bars.size(); ++i) {
    const BarChart::Bar& bar = chart.bars[i];
    if (starts_section(chart, i)) {
      svg.text({Svg::margin, y + 3}, bar.section, {.bold = true});
      y += bar_row;
    }
    const double tip = chart.axis.shows(bar.value) ? x(bar.value) : base;
    const auto kind = static_cast<std::size_t>(std::ranges::find(kinds, bar.kind) - kinds.begin());
    svg.text({area.left - 8, y}, bar.label, {.anchor = Anchor::end});
    svg.rect({std::min(base, tip), y - 8, std::max(base, tip), y + 8}, colour::series(kind));
    svg.text({std::max(base, tip) + 6, y}, bar.note, {.colour = colour::muted});
    y += bar_row;
  }
  return svg.document();
}

}  // namespace yoke::study

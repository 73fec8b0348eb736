#include "commands/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "charts/line_chart.hpp"
#include "commands/heights.hpp"

namespace yoke::cli {
namespace {

namespace colour = study::colour;

constexpr std::uint64_t most_steps = 1024;
constexpr std::uint64_t most_cells_across = 128;

std::string steps(const Heights& heights, const std::vector<double>& edges, const std::string& per,
                  study::LineChart chart) {
  constexpr std::array pixel{colour::red, colour::green, colour::blue, colour::grey};
  const bool is_colour = per == "channel" && (heights.groups == 3 || heights.groups == 4);
  for (std::size_t row = 0; row < heights.rows.size(); ++row) {
    study::LineChart::Series& series = chart.series.emplace_back();
    series.name = group_label(per, row, heights.groups, "all samples");
    if (is_colour) series.colour = pixel.at(row);
    series.points.push_back({edges.front(), 0});
    for (std::size_t bar = 0; bar < heights.bars(); ++bar) {
      series.points.push_back({edges[bar], heights.rows[row][bar]});
      series.points.push_back({edges[bar + 1], heights.rows[row][bar]});
    }
    series.points.push_back({edges.back(), 0});
  }
  return to_svg(chart);
}

std::string shades(const Heights& heights, const std::vector<double>& edges, const std::string& per,
                   const study::LineChart& chart) {
  double most = 0;
  for (const std::vector<double>& row : heights.rows) {
    for (const double height : row) most = std::isfinite(height) ? std::max(most, height) : most;
  }
  constexpr double width = 860;
  study::Svg svg(width, chart.title, chart.subtitle);
  const std::array legend{
      study::LegendEntry{fmt::format("darkest: {:.6g}; {}", most, chart.y.label), "#000033"}};
  const double top = svg.legend(legend);
  const study::Box area{study::Scale::room_left, top, width - 2 * study::Svg::margin, top + 400};
  const auto groups = static_cast<double>(heights.groups);
  const study::Scale x(chart.x, edges, area.left, area.right);
  const study::Scale y({per}, std::array{groups}, area.top, area.bottom);
  x.draw_below(svg, area);
  y.draw_left(svg, area);
  const auto y_of = [&](std::size_t row) {
    return y(std::min(groups, static_cast<double>(row * heights.groups_per_row)));
  };
  for (std::size_t row = 0; row < heights.rows.size(); ++row) {
    for (std::size_t bar = 0; bar < heights.bars(); ++bar) {
      const double lo = edges[bar];
      const double hi = edges[bar + 1];
      if (!(heights.rows[row][bar] > 0)) continue;
      const double light = 1 - std::min(1.0, heights.rows[row][bar] / most);
      svg.rect({x(lo), y_of(row), x(hi), y_of(row + 1)},
               fmt::format("rgb({:.0f},{:.0f},{:.0f})", 220 * light * light, 235 * light,
                           51 + 204 * light));
    }
  }
  return svg.document(area.bottom + study::Scale::room_below);
}

/// Gives a bar that has no end the mean width of the others. Returns whether there was one.
bool close_ends(std::vector<double>& edges) {
  std::vector<double> finite = edges;
  if (std::erase_if(finite, [](double edge) { return std::isinf(edge); }) == 0) return false;
  if (finite.empty()) finite = {0};
  const double span = finite.back() - finite.front();
  const double width = span > 0 ? span / static_cast<double>(finite.size() - 1)
                                : std::max(1.0, std::abs(finite.front()));
  constexpr double most = std::numeric_limits<double>::max();
  for (double& edge : edges) {
    edge = std::clamp(edge, std::max(-most, finite.front() - width),
                      std::min(most, finite.back() + width));
  }
  return true;
}

/// A chart is drawn in doubles. So large integers that lie close together are drawn from the first.
long double origin_for(std::vector<long double> exact_edges) {
  std::erase_if(exact_edges, [](long double edge) { return std::isinf(edge); });
  if (exact_edges.empty()) return 0;
  const long double first = exact_edges.front();
  return exact_edges.back() - first < std::abs(first) / 1000 ? first : 0;
}

}  // namespace

std::string plot(const HistogramResult& histogram, const std::string& per, bool log_edges,
                 const std::string& subtitle) {
  const bool is_map = groups_in(histogram) > colour::series.size();
  const Heights heights = is_map ? Heights(histogram, most_cells_across, most_cells_across)
                                 : Heights(histogram, most_steps, colour::series.size());
  std::string label = histogram.sums.empty() ? "samples" : "weight";
  if (heights.bins_per_bar > 1) label += fmt::format(" in {} bins", heights.bins_per_bar);
  if (heights.groups_per_row > 1) label += fmt::format(" of {} {}s", heights.groups_per_row, per);
  const long double origin = log_edges ? 0 : origin_for(histogram.exact_edges);
  std::vector<double> edges(heights.edges.size());
  std::ranges::transform(heights.edges, edges.begin(),
                         [&](long double edge) { return static_cast<double>(edge - origin); });
  std::string across = origin == 0 ? "value" : "value less " + Scalar::nearest(origin).text();
  if (close_ends(edges)) across += "; a bin with no end is cut short";
  const study::LineChart chart{.title = per.empty() ? "Histogram" : "Histogram of each " + per,
                               .subtitle = subtitle,
                               .x = {.label = across, .logarithmic = log_edges, .from_zero = false},
                               .y = {label},
                               .dots = false};
  return is_map ? shades(heights, edges, per, chart) : steps(heights, edges, per, chart);
}

}  // namespace yoke::cli

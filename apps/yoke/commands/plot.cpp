#include "commands/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "commands/heights.hpp"

namespace yoke::cli {
namespace {

namespace colour = charts::colour;

constexpr std::uint64_t most_steps = 1024;
constexpr std::uint64_t most_cells_across = 128;

charts::Chart steps(const Heights& heights, const std::vector<double>& edges,
                    const std::string& per, charts::LineChart chart) {
  constexpr std::array pixel{colour::red, colour::green, colour::blue, colour::grey};
  const bool is_colour = per == "channel" && (heights.groups == 3 || heights.groups == 4);
  for (std::size_t row = 0; row < heights.rows.size(); ++row) {
    charts::LineChart::Series& series = chart.series.emplace_back();
    series.name = group_label(per, row, heights.groups, "all samples");
    if (is_colour) series.colour = pixel.at(row);
    series.points.push_back({edges.front(), 0});
    for (std::size_t bar = 0; bar < heights.bars(); ++bar) {
      series.points.push_back({edges[bar], heights.rows[row][bar]});
      series.points.push_back({edges[bar + 1], heights.rows[row][bar]});
    }
    series.points.push_back({edges.back(), 0});
  }
  return chart;
}

charts::Chart shades(const Heights& heights, const std::vector<double>& edges,
                     const std::string& per, const charts::LineChart& chart) {
  const charts::Axis groups{per};
  charts::ShadeMap map{chart.title, chart.subtitle, chart.y.label, chart.x, groups, edges};
  for (std::size_t row = 0; row <= heights.rows.size(); ++row) {
    map.y_edges.push_back(
        static_cast<double>(std::min(heights.groups, row * heights.groups_per_row)));
  }
  map.rows = heights.rows;
  return map;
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

charts::Chart plot(const HistogramResult& histogram, const std::string& per, bool log_edges,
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
  const charts::LineChart chart{
      .title = per.empty() ? "Histogram" : "Histogram of each " + per,
      .subtitle = subtitle,
      .x = {.label = across, .logarithmic = log_edges, .from_zero = false},
      .y = {label},
      .dots = false};
  return is_map ? shades(heights, edges, per, chart) : steps(heights, edges, per, chart);
}

}  // namespace yoke::cli

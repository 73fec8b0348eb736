#include "commands/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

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

/// An axis, and where the `edges` of its bars lie on it.
std::pair<charts::Axis, std::vector<double>> drawn_axis(std::string label,
                                                        const std::vector<long double>& edges,
                                                        const std::vector<long double>& exact_edges,
                                                        bool log_edges) {
  const long double origin = log_edges ? 0 : origin_for(exact_edges);
  std::vector<double> drawn(edges.size());
  std::ranges::transform(edges, drawn.begin(),
                         [&](long double edge) { return static_cast<double>(edge - origin); });
  if (origin != 0) label += " less " + Scalar::nearest(origin).text();
  if (close_ends(drawn)) label += "; a bin with no end is cut short";
  return {{.label = label, .logarithmic = log_edges, .from_zero = false}, drawn};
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
  const auto [across, edges] = drawn_axis("value", heights.edges, histogram.exact_edges, log_edges);
  const charts::LineChart chart{.title = per.empty() ? "Histogram" : "Histogram of each " + per,
                                .subtitle = subtitle,
                                .x = across,
                                .y = {label},
                                .dots = false};
  return is_map ? shades(heights, edges, per, chart) : steps(heights, edges, per, chart);
}

charts::Chart plot(const JointHistogram& joint, const std::vector<std::string>& names,
                   bool log_edges, const std::string& subtitle) {
  // Each bin of the first axis is a group, with a histogram of the second.
  const Heights heights({.counts = joint.counts,
                         .edges = joint.edges[1],
                         .sums = joint.sums,
                         .exact_edges = joint.exact_edges[1]},
                        most_cells_across, most_cells_across);
  std::vector<long double> row_edges;
  for (std::size_t row = 0; row <= heights.rows.size(); ++row) {
    const std::uint64_t at = std::min(heights.groups, row * heights.groups_per_row);
    row_edges.push_back(joint.exact_edges[0].empty() ? joint.edges[0][at]
                                                     : joint.exact_edges[0][at]);
  }
  std::string label = joint.sums.empty() ? "samples" : "weight";
  if (heights.groups_per_row * heights.bins_per_bar > 1)
    label += fmt::format(" in {}x{} bins", heights.groups_per_row, heights.bins_per_bar);
  const auto [x, x_edges] = drawn_axis(names[1], heights.edges, joint.exact_edges[1], log_edges);
  const auto [y, y_edges] = drawn_axis(names[0], row_edges, joint.exact_edges[0], log_edges);
  return charts::ShadeMap{"Joint histogram", subtitle, label, x, y, x_edges, y_edges, heights.rows};
}

}  // namespace yoke::cli

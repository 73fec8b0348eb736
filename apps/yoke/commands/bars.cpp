#include "commands/bars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "commands/heights.hpp"

namespace yoke::cli {
namespace {

constexpr std::uint64_t most_bars = 32;
constexpr std::uint64_t most_charts = 4;
constexpr double longest_bar = 40;

bool terminal_takes_utf8() {
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): none is ever set.
    if (value == nullptr || *value == '\0') continue;
    const std::string_view locale(value);
    return locale.ends_with("UTF-8") || locale.ends_with("utf8");
  }
  return false;
}

/// The fewest digits, from six, that tell every bar's two edges apart.
int edge_digits(const std::vector<long double>& edges) {
  int digits = 6;
  const auto blurred = [&](long double lo, long double hi) {
    return lo != hi && fmt::format("{:.{}g}", lo, digits) == fmt::format("{:.{}g}", hi, digits);
  };
  while (digits < 17 && std::ranges::adjacent_find(edges, blurred) != edges.end()) ++digits;
  return digits;
}

std::string bar_lines(const HistogramResult& histogram, const std::vector<long double>& edges,
                      const std::vector<double>& heights) {
  const bool are_sums = !histogram.sums.empty();
  const int digits = edge_digits(edges);
  // A whole edge keeps all its digits, unless it is a large float.
  const auto edge = [&](long double value) {
    const Scalar number = Scalar::nearest(value);
    const bool in_full = !histogram.exact_edges.empty() || std::abs(value) < 1e10;
    return in_full && !number.is_float() ? number.text() : fmt::format("{:.{}g}", value, digits);
  };
  const auto figure = [&](double height) {
    return fmt::format("{:.{}g}", height, are_sums ? 6 : 17);
  };
  std::size_t edge_width = 0;
  for (const long double value : edges) edge_width = std::max(edge_width, edge(value).size());
  std::size_t figure_width = 0;
  double most = 0;
  for (const double height : heights) {
    figure_width = std::max(figure_width, figure(height).size());
    if (std::isfinite(height)) most = std::max(most, height);
  }
  const std::string_view ink = terminal_takes_utf8() ? "█" : "#";
  std::string lines;
  for (std::size_t bar = 0; bar < heights.size(); ++bar) {
    lines += fmt::format("{:>{}} .. {:>{}}  {:>{}}", edge(edges[bar]), edge_width,
                         edge(edges[bar + 1]), edge_width, figure(heights[bar]), figure_width);
    // Rounded up, so that only an empty bar is blank.
    const double share = heights[bar] > 0 ? std::min(1.0, heights[bar] / most) : 0;
    const auto length = static_cast<int>(std::ceil(longest_bar * share));
    if (length > 0) lines += ' ';
    for (int i = 0; i < length; ++i) lines += ink;
    lines += '\n';
  }
  return lines;
}

}  // namespace

std::string bar_chart(const HistogramResult& histogram, const std::string& per) {
  const std::uint64_t groups = groups_in(histogram);
  const bool chart_each = groups > 1 && groups <= most_charts;
  const Heights heights(histogram, chart_each ? most_bars / 2 : most_bars, chart_each ? groups : 1);
  std::string text;
  for (std::size_t row = 0; row < heights.rows.size(); ++row) {
    if (heights.groups_per_row > 1) {
      text += fmt::format("all {} {}s together; -o, --json or --plot gives each\n", heights.groups,
                          per);
    } else if (const std::string label = group_label(per, row, groups, ""); !label.empty()) {
      text += label + '\n';
    }
    text += bar_lines(histogram, heights.edges, heights.rows[row]);
  }
  if (heights.bins_per_bar > 1) {
    text += fmt::format("{} bins, {} to a bar; -o or --json gives each\n", heights.bins,
                        heights.bins_per_bar);
  }
  if (histogram.below != 0 || histogram.above != 0 || histogram.nan != 0) {
    text += fmt::format("in no bin: {} below, {} above, {} NaN\n", histogram.below, histogram.above,
                        histogram.nan);
  }
  return text;
}

}  // namespace yoke::cli

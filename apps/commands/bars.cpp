#include "commands/bars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <string_view>
#include <vector>

namespace yoke::cli {
namespace {

constexpr std::uint64_t most_bars = 32;
constexpr double longest_bar = 40;

struct Bar {
  double lo = 0;
  double hi = 0;
  std::uint64_t count = 0;
};

bool terminal_takes_utf8() {
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): none is ever set.
    if (value == nullptr || *value == '\0') continue;
    const std::string_view locale(value);
    return locale.ends_with("UTF-8") || locale.ends_with("utf8");
  }
  return false;
}

std::vector<Bar> merged_bars(const HistogramResult& histogram, std::uint64_t bins_per_bar) {
  const std::uint64_t bins = histogram.counts.size();
  std::vector<Bar> bars;
  for (std::uint64_t first = 0; first < bins; first += bins_per_bar) {
    const std::uint64_t end = std::min(first + bins_per_bar, bins);
    const std::uint64_t* counts = histogram.counts.data();
    bars.push_back({histogram.edges[first], histogram.edges[end],
                    std::accumulate(counts + first, counts + end, std::uint64_t{0})});
  }
  return bars;
}

/// The fewest digits, from six, that tell every bar's two edges apart.
int edge_digits(const std::vector<Bar>& bars) {
  int digits = 6;
  const auto blurred = [&](const Bar& bar) {
    return fmt::format("{:.{}g}", bar.lo, digits) == fmt::format("{:.{}g}", bar.hi, digits);
  };
  while (digits < 17 && std::ranges::any_of(bars, blurred)) ++digits;
  return digits;
}

std::string bar_lines(const std::vector<Bar>& bars) {
  const int digits = edge_digits(bars);
  const auto edge = [&](double value) { return fmt::format("{:.{}g}", value, digits); };
  std::size_t width = 0;
  std::uint64_t most = 1;
  for (const Bar& bar : bars) {
    width = std::max({width, edge(bar.lo).size(), edge(bar.hi).size()});
    most = std::max(most, bar.count);
  }
  const std::string_view ink = terminal_takes_utf8() ? "█" : "#";
  std::string lines;
  for (const Bar& bar : bars) {
    lines += fmt::format("{:>{}} .. {:>{}}  {:>{}}", edge(bar.lo), width, edge(bar.hi), width,
                         bar.count, std::to_string(most).size());
    // Rounded up, so that only an empty bar is blank.
    const auto length = static_cast<int>(
        std::ceil(longest_bar * static_cast<double>(bar.count) / static_cast<double>(most)));
    if (length > 0) lines += ' ';
    for (int i = 0; i < length; ++i) lines += ink;
    lines += '\n';
  }
  return lines;
}

}  // namespace

std::string bar_chart(const HistogramResult& histogram) {
  const std::uint64_t bins = histogram.counts.size();
  const std::uint64_t bins_per_bar = task_count(bins, most_bars);
  std::string text = bar_lines(merged_bars(histogram, bins_per_bar));
  if (bins_per_bar > 1) {
    text += fmt::format("{} bins, {} to a bar; -o or --json gives each\n", bins, bins_per_bar);
  }
  if (histogram.below != 0 || histogram.above != 0 || histogram.nan != 0) {
    text += fmt::format("in no bin: {} below, {} above, {} NaN\n", histogram.below, histogram.above,
                        histogram.nan);
  }
  return text;
}

}  // namespace yoke::cli

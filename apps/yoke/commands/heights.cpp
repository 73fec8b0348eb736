#include "commands/heights.hpp"

namespace yoke::cli {

std::uint64_t groups_in(const HistogramResult& histogram) {
  return (histogram.counts.size() + histogram.sums.size()) / (histogram.edges.size() - 1);
}

std::string group_label(const std::string& per, std::uint64_t group, std::uint64_t groups,
                        const std::string& alone) {
  return groups == 1 ? alone : per + ' ' + std::to_string(group);
}

Heights::Heights(const HistogramResult& histogram, std::uint64_t most_bars, std::uint64_t most_rows)
    : bins(histogram.edges.size() - 1),
      groups(groups_in(histogram)),
      bins_per_bar(task_count(bins, most_bars)),
      groups_per_row(task_count(groups, most_rows)) {
  const auto edge = [&](std::uint64_t at) {
    return histogram.exact_edges.empty() ? histogram.edges[at] : histogram.exact_edges[at];
  };
  for (std::uint64_t bin = 0; bin < bins; bin += bins_per_bar) edges.push_back(edge(bin));
  edges.push_back(edge(bins));
  rows.assign(task_count(groups, groups_per_row), std::vector<double>(bars()));
  for (std::uint64_t at = 0; at < groups * bins; ++at) {
    rows[at / bins / groups_per_row][at % bins / bins_per_bar] +=
        histogram.sums.empty() ? static_cast<double>(histogram.counts[at]) : histogram.sums[at];
  }
}

}  // namespace yoke::cli

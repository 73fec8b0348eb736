// Histograms as they are shown to a person.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "yoke/histogram.hpp"

namespace yoke::cli {

std::uint64_t groups_in(const HistogramResult& histogram);
/// As in "channel 2". A lone group has no number, and is called `alone`.
std::string group_label(const std::string& per, std::uint64_t group, std::uint64_t groups,
                        const std::string& alone);

struct Heights {
  /// Adds up neighbouring bins, and neighbouring groups, until there are no more than so many.
  Heights(const HistogramResult& histogram, std::uint64_t most_bars, std::uint64_t most_rows);

  [[nodiscard]] std::size_t bars() const { return edges.size() - 1; }

  std::uint64_t bins;  ///< These two are as they were before that.
  std::uint64_t groups;
  std::uint64_t bins_per_bar;
  std::uint64_t groups_per_row;
  std::vector<long double> edges;
  std::vector<std::vector<double>> rows;
};

}  // namespace yoke::cli

#include "observe/rows.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>

#include "yoke/error.hpp"

namespace yoke {

double StatsDump::at(std::string_view name) const {
  const auto row = std::ranges::find(rows, name, &StatRow::name);
  if (row == rows.end()) throw InvalidArgument("the dump has no stat named " + std::string(name));
  return row->value;
}

namespace detail {

void Readout::part(const StatInfo& info, const std::string& label, double value) {
  row({info.name + "::" + label, info.description, info.unit}, value);
}

double Readout::shares(const StatInfo& info, std::span<const std::string> labels,
                       std::span<const double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  double running = 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    part(info, labels[i], values[i]);
    running += values[i];
    if (total == 0) continue;
    rows_.back().share = values[i] / total;
    rows_.back().running_share = running / total;
  }
  return total;
}

void Readout::by_side(const StatInfo& info, std::uint64_t cpu, std::uint64_t gpu) {
  const std::array<std::string, 2> labels{"cpu", "gpu"};
  const std::array values{static_cast<double>(cpu), static_cast<double>(gpu)};
  part(info, "total", shares(info, labels, values));
}

void Readout::append(Readout&& other) {
  std::ranges::move(std::move(other).rows(), std::back_inserter(rows_));
}

}  // namespace detail
}  // namespace yoke

#include "charts/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "charts/svg.hpp"
#include "yoke/detail/text.hpp"
#include "yoke/error.hpp"

namespace yoke::study {
namespace {

std::string three_figures(double value, std::string_view unit) {
  const double size = std::abs(value);
  const int decimals = static_cast<int>(size < 99.95) + static_cast<int>(size < 9.995);
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::vector<std::string> titles;
  titles.reserve(columns_.size());
  for (const Column& column : columns_) titles.push_back(column.title);
  add(std::move(titles));
}

void Table::add(std::vector<std::string> cells) {
  if (cells.size() != columns_.size()) {
    throw InvalidArgument(
        fmt::format("a row of {} cells in a table of {} columns", cells.size(), columns_.size()));
  }
  for (std::string& cell : cells) cell = detail::one_line(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<std::size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], letters(row[i]));
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - letters(row[i]), ' ');
      line += columns_[i].align == Align::left ? row[i] + padding : padding + row[i];
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string time_text(double seconds) {
  if (std::abs(seconds) < 999.5e-6) return three_figures(seconds * 1e6, "us");
  if (std::abs(seconds) < 999.5e-3) return three_figures(seconds * 1e3, "ms");
  return three_figures(seconds, "s");
}

std::string rate_text(double bytes_per_second) {
  if (bytes_per_second < 999.5e6) return three_figures(bytes_per_second / 1e6, "MB/s");
  return three_figures(bytes_per_second / 1e9, "GB/s");
}

std::string percent_text(double share) {
  if (share == 0 || share == 1) return fmt::format("{:.0f}%", share * 100);
  const double percent = share > 0 && share < 1 ? std::clamp(share * 100, 0.1, 99.9) : share * 100;
  return fmt::format("{:.1f}%", percent);
}

double median(std::vector<double> values) {
  if (values.empty()) throw InvalidArgument("the median of no values");
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace yoke::study

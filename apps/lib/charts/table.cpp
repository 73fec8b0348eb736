#include "charts/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::charts {

std::string table_text(const Table& table, std::string_view alignment) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths.at(i) = std::max(widths.at(i), row[i].size());
  }
  std::string text;
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool left = i < alignment.size() && alignment[i] == '<';
      text += fmt::format(fmt::runtime(left ? "{:<{}}  " : "{:>{}}  "), row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string percent_text(double share) {
  if (share == 0 || share == 1) return fmt::format("{:.0f}%", share * 100);
  const double percent = share > 0 && share < 1 ? std::clamp(share * 100, 0.1, 99.9) : share * 100;
  return fmt::format("{:.1f}%", percent);
}

}  // namespace yoke::charts

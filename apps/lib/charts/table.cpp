#include "charts/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace yoke::study {
namespace {

std::string three_figures(double value, std::string_view unit) {
  const double size = std::abs(value);
  const int decimals = static_cast<int>(size < 99.95) + static_cast<int>(size < 9.995);
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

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

}  // namespace yoke::study

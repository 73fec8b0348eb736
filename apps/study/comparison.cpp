#include "study/comparison.hpp"

#include "charts/charts.hpp"
#include "charts/table.hpp"

namespace yoke::study {
namespace {

template <class Cell>
std::string comparison_table(const Comparison& comparison, Cell cell) {
  std::vector<Table::Column> columns{{comparison.size_name}};
  for (const std::string& variant : comparison.variants) columns.push_back({variant});
  Table table(std::move(columns));
  for (const Comparison::Row& row : comparison.rows) {
    std::vector<std::string> cells{std::to_string(row.size)};
    for (const double seconds : row.seconds) cells.push_back(cell(row.size, seconds));
    table.add(std::move(cells));
  }
  return table.text();
}

double bytes_per_second(const Comparison& comparison, std::uint64_t size, double seconds) {
  return static_cast<double>(size * comparison.bytes_per_item) / seconds;
}

}  // namespace

std::string Comparison::text() const {
  const auto time = [](std::uint64_t /*size*/, double seconds) { return time_text(seconds); };
  const auto rate = [this](std::uint64_t size, double seconds) {
    return rate_text(bytes_per_second(*this, size, seconds));
  };
  std::string all = title + "\n" + subtitle + "\n\n" + comparison_table(*this, time);
  if (bytes_per_item != 0) all.append("\n").append(comparison_table(*this, rate));
  return all;
}

cli::Json Comparison::json(const std::string& variant_key) const {
  cli::Json list = cli::Json::array();
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      list.push_back(cli::Json{
          {variant_key, variants[i]}, {size_name, row.size}, {"seconds", row.seconds.at(i)}});
    }
  }
  return list;
}

std::string Comparison::svg() const {
  const bool rates = bytes_per_item != 0;
  LineChart chart{.title = title,
                  .subtitle = subtitle,
                  .x = {.label = size_name, .logarithmic = true},
                  .y = {.label = rates ? "rate (GB/s)" : "time (us)", .logarithmic = true}};
  for (std::size_t i = 0; i < variants.size(); ++i) {
    chart.series.push_back({variants[i]});
    for (const Row& row : rows) {
      const double seconds = row.seconds.at(i);
      const double y = rates ? bytes_per_second(*this, row.size, seconds) / 1e9 : seconds * 1e6;
      chart.series.back().points.push_back({static_cast<double>(row.size), y});
    }
  }
  return to_svg(chart);
}

}  // namespace yoke::study

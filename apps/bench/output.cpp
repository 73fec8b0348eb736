#include "bench/output.hpp"

#include <fmt/core.h>

#include "charts/charts.hpp"
#include "charts/table.hpp"
#include "yoke/report.hpp"

namespace yoke::bench {

std::string as_text(const std::vector<Row>& rows) {
  std::string text = rows.front().of.name + "\n";
  for (const Row& row : rows) {
    const auto bytes = static_cast<double>(row.of.bytes);
    text += fmt::format("  {:<18}{:>10}{:>12}   spread {:.0f}%\n", row.runner,
                        study::time_text(row.seconds),
                        bytes > 0 ? study::rate_text(bytes / row.seconds) : "", 100 * row.spread);
  }
  return text;
}

// Every name is the benchmark's own, and none needs escaping.
std::string as_json(const std::vector<Row>& rows) {
  std::string text = "[";
  for (const Row& row : rows) {
    text += fmt::format(
        R"({}{{"workload": "{}", "dtype": "{}", "bytes": {}, "memory": "{}", "case": "{}", )"
        R"("runner": "{}", "seconds": {:.6g}, "spread": {:.3g}}})",
        &row == rows.data() ? "\n" : ",\n", row.of.workload, name(row.of.dtype), row.of.bytes,
        row.of.memory_name(), row.of.name, row.runner, row.seconds, row.spread);
  }
  return text + "\n]\n";
}

std::string as_svg(const std::vector<Row>& rows, const std::string& machine) {
  study::BarChart chart{.title = "From the call to the result, with the data in pinned memory",
                        .subtitle = machine,
                        .axis = {"GB/s"}};
  for (const Row& row : rows) {
    const std::string& job = row.of.name;
    if (row.runner.starts_with("limit:")) continue;
    if (!job.ends_with("pinned/uniform") && !job.ends_with("x1000+24") &&
        !job.ends_with("pinned/sum"))
      continue;
    const double rate = static_cast<double>(row.of.bytes) / row.seconds;
    const bool peer = row.runner.starts_with("peer:");
    const char* const own = row.runner == "auto" ? "yoke" : "yoke, one side alone";
    chart.bars.push_back({.label = peer ? row.runner.substr(5) : row.runner,
                          .value = rate / 1e9,
                          .note = study::rate_text(rate),
                          .kind = peer ? "peer" : own,
                          .section = job});
  }
  return study::to_svg(chart);
}

}  // namespace yoke::bench

#include "bench/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "charts/scale.hpp"
#include "charts/table.hpp"

namespace yoke::bench {
namespace {

double rate_of(const Row& row) { return static_cast<double>(row.of.bytes) / row.seconds; }

bool is_charted(const Row& row) {
  const std::string name = row.of.name();
  return !row.runner.starts_with("limit:") &&
         (name.ends_with("pinned/uniform") || name.ends_with("x1000+24") ||
          name.ends_with("pinned/sum"));
}

}  // namespace

std::string as_text(const std::vector<Row>& rows) {
  std::string text = rows.front().of.name() + "\n";
  for (const Row& row : rows) {
    text += fmt::format("  {:<18}{:>10}{:>12}   spread {:.0f}%", row.runner,
                        charts::time_text(row.seconds),
                        row.of.bytes > 0 ? charts::rate_text(rate_of(row)) : "", 100 * row.spread);
    for (const auto& [choice, turns] : row.choices)
      text += fmt::format(", {} x {} at {}", turns.count, choice, charts::time_text(turns.seconds));
    text += '\n';
  }
  return text;
}

std::string as_json(const std::vector<Row>& rows) {
  auto list = nlohmann::ordered_json::array();
  for (const auto& [of, runner, seconds, spread, choices] : rows) {
    list.push_back({{"workload", of.workload},
                    {"dtype", name(of.dtype)},
                    {"bytes", of.bytes},
                    {"memory", of.memory_name()},
                    {"case", of.name()},
                    {"runner", runner},
                    {"seconds", seconds},
                    {"spread", spread}});
    for (const auto& [choice, turns] : choices)
      list.back()["choices"][choice] = {{"turns", turns.count}, {"seconds", turns.seconds}};
  }
  return list.dump(1) + '\n';
}

std::string as_svg(std::vector<Row> rows, const std::string& machine) {
  using namespace charts;
  constexpr double line_height = 24;
  std::erase_if(rows, std::not_fn(is_charted));
  const auto starts_case = [&](std::size_t i) {
    return i == 0 || rows[i].of.name() != rows[i - 1].of.name();
  };
  const std::array<LegendEntry, 3> kinds{
      {{"yoke", colour::blue}, {"yoke, one side alone", colour::green}, {"peer", colour::red}}};
  Svg svg(860, "From the call to the result, with the data in pinned memory", machine);
  double y = svg.legend(kinds);
  Rectangle area{110, y, 770, y};
  std::vector<double> rates;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rates.push_back(rate_of(rows[i]) / 1e9);
    area.bottom += starts_case(i) ? 2 * line_height : line_height;
  }
  const Scale x({"GB/s"}, rates, area.left, area.right);
  x.draw_below(svg, area);

  y += line_height / 2;
  for (std::size_t i = 0; i < rows.size(); ++i, y += line_height) {
    if (starts_case(i)) {
      svg.text({Svg::margin, y + 3}, rows[i].of.name(), {.bold = true});
      y += line_height;
    }
    const std::string& runner = rows[i].runner;
    const bool peer = runner.starts_with("peer:");
    const LegendEntry& own = kinds[runner == "auto" ? 0 : 1];
    svg.text({area.left - 8, y}, peer ? runner.substr(5) : runner, {.anchor = "end"});
    svg.rect({area.left, y - 8, x(rates[i]), y + 8}, (peer ? kinds[2] : own).colour);
    svg.text({x(rates[i]) + 6, y}, rate_text(rate_of(rows[i])), {.colour = colour::muted});
  }
  return svg.document(area.bottom + Scale::room_below);
}

}  // namespace yoke::bench

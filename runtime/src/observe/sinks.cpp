#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ostream>
#include <utility>

#include "observe/json.hpp"
#include "yoke/detail/text.hpp"
#include "yoke/error.hpp"
#include "yoke/stats.hpp"

namespace yoke {
namespace {

/// For a value below 2^53, as any with a fraction is.
std::string with_decimals(double value, int decimals) {
  std::array<char, 32> digits{};
  return {
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr};
}

/// gem5's spelling. The sign of a NaN is dropped, since its parsers know only "nan".
std::string gem5_number(double value) {
  if (std::isnan(value)) return "nan";
  if (value != std::trunc(value)) return with_decimals(value, 6);
  // Most values are counts, and an integer is several times faster to write.
  if (std::abs(value) < 1e18) return std::to_string(static_cast<std::int64_t>(value));
  return fmt::format("{:.0f}", value);
}

std::string gem5_percent(std::optional<double> share) {
  return share && std::abs(*share) < 1e12 ? with_decimals(*share * 100, 2) + '%' : "";
}

void append_right_aligned(std::string& text, const std::string& field, std::size_t width) {
  text.append(1 + width - std::min(width, field.size()), ' ').append(field);
}

void append_on_one_line(std::string& text, const std::string& field) {
  const auto printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
  // Most need no cleaning, and so no copy.
  if (std::ranges::all_of(field, printable)) {
    text.append(field);
  } else {
    text.append(detail::one_line(field));
  }
}

/// A row is "%-40s %12s %10s %10s # description (unit)". It is put together piece by piece, since
/// the caller of a run waits for its dump, and a format string takes three times as long.
std::string as_gem5_text(const StatsDump& dump) {
  constexpr std::size_t name_width = 40;
  std::string text = "\n---------- Begin Simulation Statistics ----------\n";
  text.reserve(160 * dump.rows.size());
  for (const StatRow& row : dump.rows) {
    text.append(row.name).append(name_width - std::min(name_width, row.name.size()), ' ');
    append_right_aligned(text, gem5_number(row.value), 12);
    append_right_aligned(text, gem5_percent(row.share), 10);
    append_right_aligned(text, gem5_percent(row.running_share), 10);
    append_on_one_line(text.append(" # "), row.description);
    append_on_one_line(text.append(" ("), row.unit);
    text.append(")\n");
  }
  return std::move(text) + "\n---------- End Simulation Statistics   ----------\n";
}

/// A count is written as an integer, and what JSON has no number for as gem5's word.
detail::Json json_stat_value(double value) {
  if (!std::isfinite(value)) return gem5_number(value);
  if (value == std::trunc(value) && std::abs(value) < 1e16) return static_cast<std::int64_t>(value);
  return value;
}

std::string as_json_line(const StatsDump& dump) {
  using detail::Json;
  using detail::JsonObject;
  JsonObject stats;
  stats.reserve(dump.rows.size());
  for (const StatRow& row : dump.rows) {
    stats.emplace_back(row.name, detail::json_object({{"value", json_stat_value(row.value)},
                                                      {"unit", row.unit},
                                                      {"description", row.description}}));
  }
  Json line =
      detail::json_object({{"workload", dump.workload},
                           {"repetition", dump.repetition},
                           {"sync_point", dump.sync_point ? Json(name(*dump.sync_point)) : Json()},
                           {"complete", dump.complete},
                           {"emulated", dump.emulated}});
  line["stats"] = std::move(stats);
  return detail::json_text(line) + '\n';
}

StatsSink stream_sink(std::ostream& out, std::string (*format)(const StatsDump&)) {
  return [&out, format](const StatsDump& dump) {
    // Flushed, so that a program that dies later still leaves whole dumps.
    if (!(out << format(dump) << std::flush)) throw Error("could not write the stats");
  };
}

}  // namespace

StatsSink text_sink(std::ostream& out) { return stream_sink(out, as_gem5_text); }
StatsSink json_sink(std::ostream& out) { return stream_sink(out, as_json_line); }

}  // namespace yoke

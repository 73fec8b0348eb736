#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <iterator>
#include <ostream>

#include "yoke/detail/text.hpp"
#include "yoke/error.hpp"
#include "yoke/stats.hpp"

namespace yoke {
namespace {

/// gem5's spelling. The sign of a NaN is dropped, since its parsers know only "nan".
std::string gem5_number(double value) {
  if (std::isnan(value)) return "nan";
  return fmt::format("{:.{}f}", value, value == std::trunc(value) ? 0 : 6);
}

std::string gem5_percent(std::optional<double> share) {
  return share && std::isfinite(*share) ? fmt::format("{:.2f}%", *share * 100) : "";
}

std::string as_gem5_text(const StatsDump& dump) {
  std::string text = "\n---------- Begin Simulation Statistics ----------\n";
  for (const StatRow& row : dump.rows) {
    fmt::format_to(std::back_inserter(text), "{:<40} {:>12} {:>10} {:>10} # {} ({})\n", row.name,
                   gem5_number(row.value), gem5_percent(row.share), gem5_percent(row.running_share),
                   detail::one_line(row.description), detail::one_line(row.unit));
  }
  return text + "\n---------- End Simulation Statistics   ----------\n";
}

std::string json_stat_value(double value) {
  return std::isfinite(value) ? fmt::format("{}", value) : '"' + gem5_number(value) + '"';
}

std::string as_json_line(const StatsDump& dump) {
  using detail::json_string;
  std::string json = fmt::format(
      R"({{"region":{},"repetition":{},"sync_point":{},"complete":{},"emulated":{},"stats":{{)",
      json_string(dump.region), dump.repetition,
      dump.point ? json_string(name(*dump.point)) : "null", dump.complete, dump.emulated);
  const char* separator = "";
  for (const StatRow& row : dump.rows) {
    fmt::format_to(std::back_inserter(json), R"({}{}:{{"value":{},"unit":{},"description":{}}})",
                   separator, json_string(row.name), json_stat_value(row.value),
                   json_string(row.unit), json_string(row.description));
    separator = ",";
  }
  return json + "}}\n";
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

// Reads stats and trace files as outside tools do, with none of the code that wrote them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "yoke/stats.hpp"

namespace yoke::test {

struct ParsedDump {
  std::map<std::string, double> values;
  std::map<std::string, std::string> descriptions;

  double operator[](const std::string& name) const;
};

/// Throws std::runtime_error for anything that gem5 would not have written.
std::vector<ParsedDump> parse_stats_txt(const std::string& text);
/// The fields beside "stats" are put among the descriptions.
std::vector<ParsedDump> parse_stats_json(const std::string& text);

struct TraceEvent {
  std::string name;
  std::string category;
  std::string process;  ///< The names that the file gives its track.
  std::string thread;
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  std::uint64_t first_task = 0;
  std::uint64_t tasks = 0;
  std::uint64_t bytes = 0;
};

/// Slices and instants. Throws unless every track is named and its slices nest, as Perfetto needs.
std::vector<TraceEvent> parse_trace(const std::string& text);

/// A Stats with its stats.txt and its warnings in memory.
struct RecordedStats {
  explicit RecordedStats(HookPoints points = {});

  [[nodiscard]] std::vector<ParsedDump> dumps() const { return parse_stats_txt(text.str()); }
  [[nodiscard]] ParsedDump last() const { return dumps().at(dumps().size() - 1); }
  /// Dumps by hand.
  ParsedDump now();

  std::ostringstream text;
  std::ostringstream warnings;
  Stats stats;
};

}  // namespace yoke::test

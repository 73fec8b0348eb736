#include "runtime/observe/read_back.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

namespace yoke::test {
namespace {

void insist(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

void parse_row(const std::string& line, ParsedDump& dump) {
  const std::size_t hash = line.find(" # ");
  insist(hash != std::string::npos && hash >= 75 && line.ends_with(')'), "not a row: " + line);
  std::istringstream fields(line.substr(0, hash));
  std::string name;
  std::string value;
  fields >> name >> value;
  insist(name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_.:-") == std::string::npos,
         "a bad name: " + line);
  insist(value == "nan" || value == "inf" ||
             value.find_first_not_of("-0123456789.") == std::string::npos,
         "a bad value: " + line);
  for (std::string share; fields >> share;) insist(share.ends_with('%'), "a bad share: " + line);
  insist(dump.values.emplace(name, std::stod(value)).second, "a name used twice: " + line);
  dump.descriptions[name] = line.substr(hash + 3);
}

std::int64_t nanoseconds_in(const nlohmann::json& event, const char* field) {
  return std::llround(event.value(field, 0.0) * 1000);
}

}  // namespace

double ParsedDump::operator[](const std::string& name) const {
  insist(values.contains(name), "no stat named " + name);
  return values.at(name);
}

std::vector<ParsedDump> parse_stats_txt(const std::string& text) {
  std::vector<ParsedDump> dumps;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    insist(line.empty(), "no empty line before a dump");
    std::getline(lines, line);
    insist(line == "---------- Begin Simulation Statistics ----------", "no begin marker");
    ParsedDump& dump = dumps.emplace_back();
    while (std::getline(lines, line) && !line.empty()) parse_row(line, dump);
    std::getline(lines, line);
    insist(line == "---------- End Simulation Statistics   ----------", "no end marker");
  }
  return dumps;
}

std::vector<ParsedDump> parse_stats_json(const std::string& text) {
  std::vector<ParsedDump> dumps;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const auto json = nlohmann::json::parse(line);
    ParsedDump& dump = dumps.emplace_back();
    for (const auto& [key, field] : json.items()) {
      dump.descriptions[key] = field.is_string() ? field.get<std::string>() : field.dump();
    }
    for (const auto& [name, row] : json.at("stats").items()) {
      const auto& value = row.at("value");
      dump.values[name] =
          value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
      dump.descriptions[name] = row.at("description").get<std::string>();
    }
  }
  return dumps;
}

std::vector<TraceEvent> parse_trace(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  std::map<int, std::string> processes;
  std::map<int, std::string> threads;
  std::map<int, std::vector<TraceEvent>> open_slices;
  std::vector<TraceEvent> events;
  for (const auto& event : json.at("traceEvents")) {
    const auto name = event.at("name").get<std::string>();
    const int pid = event.at("pid").get<int>();
    const int tid = event.at("tid").get<int>();
    const auto args = event.value("args", nlohmann::json::object());
    if (event.at("ph") == "M") {
      if (name == "process_name") processes[pid] = args.at("name").get<std::string>();
      if (name == "thread_name") threads[tid] = args.at("name").get<std::string>();
      continue;
    }
    const std::int64_t begin = nanoseconds_in(event, "ts");
    const std::uint64_t none = 0;
    events.push_back({name, event.at("cat").get<std::string>(), processes.at(pid), threads.at(tid),
                      begin, begin + nanoseconds_in(event, "dur"), args.value("first_task", none),
                      args.value("tasks", none), args.value("bytes", none)});
    if (event.at("ph") != "X") continue;
    auto& open = open_slices[tid];
    insist(open.empty() || open.back().begin_ns <= begin, "slices out of order");
    while (!open.empty() && open.back().end_ns <= begin) open.pop_back();
    insist(open.empty() || open.back().end_ns >= events.back().end_ns, "slices that overlap");
    open.push_back(events.back());
  }
  return events;
}

RecordedStats::RecordedStats(HookPoints points)
    : stats({.sinks = {text_sink(text)},
             .points = std::move(points),
             .logger = std::make_shared<spdlog::logger>(
                 "test", std::make_shared<spdlog::sinks::ostream_sink_mt>(warnings))}) {}

ParsedDump RecordedStats::now() {
  stats.dump();
  return last();
}

}  // namespace yoke::test

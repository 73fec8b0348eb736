#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <sstream>

#include "python/core/call.hpp"
#include "sdk/options/common_options.hpp"
#include "yoke/stats.hpp"
#include "yoke/trace.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

/// Dumps are made on threads that do not hold the GIL.
class DumpLog {
 public:
  void add(const StatsDump& dump) {
    const std::scoped_lock lock(mutex_);
    dumps_.push_back(dump);
  }
  std::vector<StatsDump> all() const {
    const std::scoped_lock lock(mutex_);
    return dumps_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<StatsDump> dumps_;
};

struct KeptStats {
  KeptStats(const std::vector<std::string>& dump_at, bool reset_at_begin)
      : stats({.sinks = {[this](const StatsDump& dump) { log.add(dump); }},
               .points = points(dump_at, reset_at_begin)}) {}

  static HookPoints points(const std::vector<std::string>& dump_at, bool reset_at_begin) {
    HookPoints points{reset_at_begin, {}};
    for (const std::string& point : dump_at)
      points.dump_at.push_back(chosen("dump_at", cli::all_sync_points, point));
    return points;
  }

  [[nodiscard]] std::vector<std::map<std::string, double>> dumps() const {
    std::vector<std::map<std::string, double>> values;
    for (const StatsDump& dump : log.all()) {
      values.emplace_back();
      for (const StatRow& row : dump.rows) values.back()[row.name] = row.value;
    }
    return values;
  }

  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    const StatsSink sink = text_sink(out);
    for (const StatsDump& dump : log.all()) sink(dump);
    return out.str();
  }

  DumpLog log;
  Stats stats;
};

}  // namespace

Observer* observer_in(nb::handle object) {
  if (nb::isinstance<KeptStats>(object)) return &nb::cast<KeptStats&>(object).stats;
  if (nb::isinstance<Trace>(object)) return &nb::cast<Trace&>(object);
  throw nb::type_error("observers must be Stats or Trace objects");
}

void bind_observers(nb::module_& module) {
  nb::class_<KeptStats>(
      module, "Stats", "Statistics in the manner of gem5, of the calls that have it in observers=.")
      .def(nb::init<const std::vector<std::string>&, bool>(), nb::kw_only(),
           "dump_at"_a = std::vector<std::string>{"after-both"}, "reset_at_begin"_a = true)
      .def(
          "reset", [](KeptStats& kept) { kept.stats.reset(); }, "Sets the stats to zero.")
      .def(
          "dump", [](KeptStats& kept) { kept.stats.dump(); }, "Makes a dump now.")
      .def("dumps", &KeptStats::dumps, "The value of each stat by its name, for each dump so far.")
      .def("text", &KeptStats::text, "The dumps so far, as gem5's stats.txt.");

  nb::class_<Trace>(module, "Trace", "A timeline of the calls that have it in observers=.")
      .def(nb::init<>())
      .def(
          "json",
          [](const Trace& trace) {
            std::ostringstream out;
            trace.write(out);
            return out.str();
          },
          "Chrome trace JSON, which ui.perfetto.dev opens.");
}

}  // namespace yoke::python

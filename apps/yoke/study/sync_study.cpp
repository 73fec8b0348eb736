// yoke study sync: what a stats dump sees at each sync point, and what each way of waiting costs.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <sstream>
#include <vector>

#include "charts/table.hpp"
#include "sdk/run/recorders.hpp"
#include "study/placements.hpp"
#include "study/timeline.hpp"
#include "study/waiting.hpp"

namespace yoke::study {
namespace {

struct SyncResults {
  std::vector<Scenario> scenarios;
  std::vector<Side> never_first;  ///< The sides that no split made end first.
  std::vector<WaitCost> waits;
};

std::string placement_text(const Scenario& scenario) {
  Table table{
      {"dump", "CPU work seen", "GPU work seen", "region time", "spread", "error", "verdict"}};
  for (const PlacedDump& one : scenario.placements) {
    table.push_back({std::string(name(one.point)), percent_text(one.cpu_done),
                     percent_text(one.gpu_done), time_text(one.seconds), spread_text(one.spread),
                     percent_text(one.time_error), one.verdict()});
  }
  const Report& report = scenario.run.report;
  return fmt::format("{}: the CPU{} ends at {} and the GPU{} at {}\n{}\n", scenario.title(),
                     scenario.in_order ? "" : "'s work", time_text(report.cpu_end_seconds),
                     scenario.in_order ? "" : "'s", time_text(report.gpu_end_seconds),
                     table_text(table, "<>>>>><"));
}

/// As a time, since it may be hundreds of times the latency.
std::string neighbours_cost_text(const WaitCost& cost) {
  const std::optional<double> share = difference(cost.latency_with_neighbour, cost.latency);
  if (share.value_or(0) == 0) return difference_text(share);
  const double added = cost.latency_with_neighbour.seconds - cost.latency.seconds;
  return (added > 0 ? "+" : "-") + time_text(std::abs(added));
}

std::string sync_text(const LoadedWorkload& workload, const SyncResults& results) {
  std::string text;
  Table joins{{"run", "CPU, then GPU", "spread", "GPU, then CPU", "spread", "difference"}};
  for (const Scenario& one : results.scenarios) {
    text += placement_text(one);
    const MedianTime& cpu_first = one.waiting_for_cpu_first;
    const MedianTime& gpu_first = one.waiting_for_gpu_first;
    joins.push_back({one.in_order ? scenario_name(one.first) : one.title(),
                     time_text(cpu_first.seconds), spread_text(cpu_first.spread),
                     time_text(gpu_first.seconds), spread_text(gpu_first.spread),
                     difference_text(difference(gpu_first, cpu_first))});
  }
  for (const Side side : results.never_first) {
    text += scenario_name(side) + ": no split gave such a run. " +
            (workload.has_parts() ? "A side ends only when no later part can use it.\n\n"
                                  : "Try more data.\n\n");
  }
  Table waits{{"wait on", "by", "latency", "spread", "with another stream busy", "spread",
               "difference", "CPU time burnt", "of the wait"}};
  for (const WaitCost& one : results.waits) {
    waits.push_back({wait_name(one.scope), wait_name(one.mode), time_text(one.latency.seconds),
                     spread_text(one.latency.spread), time_text(one.latency_with_neighbour.seconds),
                     spread_text(one.latency_with_neighbour.spread), neighbours_cost_text(one),
                     time_text(one.cpu_seconds), percent_text(one.cpu_load)});
  }
  return fmt::format(
      "{}The order of the two waits: region time, median of {}\n{}\n"
      "Waiting for a {} ms kernel ({}): latency is what launch and wait add to it\n{}",
      text, workload.repeats().reps, table_text(joins, "<"), waited_kernel_time.count(),
      workload.gpu().name, table_text(waits, "<<"));
}

cli::Json sync_json(const LoadedWorkload& workload, const SyncResults& results) {
  cli::Json json = workload.json("sync");
  for (const char* list : {"placements", "runs", "never_first", "waits"}) {
    json[list] = cli::Json::array();
  }
  for (const Scenario& scenario : results.scenarios) {
    const std::string_view first = scenario.in_order ? name(scenario.first) : "neither";
    json["runs"].push_back(
        {{"first", first},
         {"alpha", scenario.alpha},
         {"cpu_end_seconds", scenario.run.report.cpu_end_seconds},
         {"gpu_end_seconds", scenario.run.report.gpu_end_seconds},
         {"join_cpu_then_gpu_seconds", scenario.waiting_for_cpu_first.seconds},
         {"join_cpu_then_gpu_spread", json_of(scenario.waiting_for_cpu_first.spread)},
         {"join_gpu_then_cpu_seconds", scenario.waiting_for_gpu_first.seconds},
         {"join_gpu_then_cpu_spread", json_of(scenario.waiting_for_gpu_first.spread)},
         {"difference",
          json_of(difference(scenario.waiting_for_gpu_first, scenario.waiting_for_cpu_first))}});
    for (const PlacedDump& one : scenario.placements) {
      json["placements"].push_back({{"name", name(one.point)},
                                    {"first", first},
                                    {"complete", one.complete},
                                    {"cpu_done", one.cpu_done},
                                    {"gpu_done", one.gpu_done},
                                    {"seconds", one.seconds},
                                    {"spread", json_of(one.spread)},
                                    {"time_error", one.time_error},
                                    {"verdict", one.verdict()}});
    }
  }
  for (const Side side : results.never_first) json["never_first"].push_back(name(side));
  for (const WaitCost& one : results.waits) {
    json["waits"].push_back(
        {{"on", wait_name(one.scope)},
         {"by", wait_name(one.mode)},
         {"latency", one.latency.seconds},
         {"latency_spread", json_of(one.latency.spread)},
         {"latency_with_neighbour", one.latency_with_neighbour.seconds},
         {"latency_with_neighbour_spread", json_of(one.latency_with_neighbour.spread)},
         {"difference", json_of(difference(one.latency_with_neighbour, one.latency))},
         {"cpu_seconds", one.cpu_seconds},
         {"cpu_load", one.cpu_load}});
  }
  return json;
}

}  // namespace

StudyResult sync_study(const StudyRequest& request) {
  const auto waits = static_cast<unsigned>(request.options.given.whole("--waits", {1, 100'000}));
  LoadedWorkload workload(request);

  SyncResults results;
  PlacementExperiment experiment(workload);
  for (const Side first : {Side::cpu, Side::gpu}) {
    if (std::optional<Scenario> scenario = experiment.find(first)) {
      results.scenarios.push_back(std::move(*scenario));
    } else {
      results.never_first.push_back(first);
    }
  }
  if (results.scenarios.empty()) results.scenarios.push_back(experiment.evenly_split());
  results.waits = measure_waiting(workload.gpu(), waits, request.options.run.stop);

  const std::string title = workload.name() + ": what a stats dump sees at each sync point";
  std::vector<TimelinePanel> panels;
  panels.reserve(results.scenarios.size());
  for (const Scenario& one : results.scenarios) {
    panels.push_back({one.title(), one.run, one.placements});
  }
  std::ostringstream stats;
  std::ostringstream trace;
  std::ranges::for_each(experiment.dumps(), cli::sink_for(request.options.stats, stats));
  if (!request.options.trace.empty()) experiment.trace().write(trace);
  return {fmt::format("{}\n{}\n\n{}\nThe timeline is in ", title, workload.description(),
                      sync_text(workload, results)),
          sync_json(workload, results),
          {{"--svg", timeline_svg(title, workload.description(), panels)},
           {"--stats", stats.str()},
           {"--trace", trace.str()}}};
}

}  // namespace yoke::study

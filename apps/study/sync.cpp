#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <sstream>
#include <vector>

#include "charts/table.hpp"
#include "io/write/output_file.hpp"
#include "study/figure.hpp"
#include "study/placements.hpp"
#include "study/sharing_studies.hpp"
#include "study/subject.hpp"
#include "study/timeline.hpp"
#include "study/waiting.hpp"

namespace yoke::study {
namespace {

struct SyncFindings {
  std::vector<Scenario> scenarios;
  std::vector<Side> never_first;  ///< The sides that no split made end first.
  std::vector<WaitCost> waits;
};

std::string sync_title(const Subject& subject) {
  return subject.workload() + ": what a stats dump sees at each sync point";
}

std::string placement_table(const Scenario& scenario) {
  Table table({{"dump", Align::left},
               {"CPU work seen"},
               {"GPU work seen"},
               {"region time"},
               {"error"},
               {"verdict", Align::left}});
  for (const Placement& one : scenario.placements) {
    table.add({std::string(name(one.point)), percent_text(one.cpu_done), percent_text(one.gpu_done),
               time_text(one.seconds), percent_text(one.time_error), one.verdict()});
  }
  const Report& report = scenario.run.report;
  return fmt::format("{}: the CPU ends at {} and the GPU at {}\n{}", scenario.title(),
                     time_text(report.cpu_end_seconds), time_text(report.gpu_end_seconds),
                     table.text());
}

std::string join_order_table(const SyncFindings& findings, unsigned repetitions) {
  Table table({{"run", Align::left}, {"CPU, then GPU"}, {"GPU, then CPU"}, {"difference"}});
  for (const Scenario& one : findings.scenarios) {
    table.add({scenario_name(one.first), time_text(one.waiting_for_cpu_first),
               time_text(one.waiting_for_gpu_first),
               fmt::format("{:+.1f}%",
                           100 * (one.waiting_for_gpu_first / one.waiting_for_cpu_first - 1))});
  }
  return fmt::format("The order of the two waits: region time, median of {}\n{}", repetitions,
                     table.text());
}

std::string waiting_table(const SyncFindings& findings, const GpuInfo& gpu) {
  Table table({{"wait on", Align::left},
               {"by", Align::left},
               {"latency"},
               {"with another stream busy"},
               {"CPU time burnt"},
               {"of the wait"}});
  for (const WaitCost& one : findings.waits) {
    table.add({std::string(wait_name(one.scope)), std::string(wait_name(one.mode)),
               time_text(one.latency), time_text(one.latency_with_neighbour),
               time_text(one.cpu_seconds), percent_text(one.cpu_load)});
  }
  return fmt::format(
      "Waiting for a {} ms kernel ({}): latency is what launch and wait add to it\n{}",
      waited_kernel_time.count(), gpu.name, table.text());
}

std::string sync_text(const Subject& subject, const SyncFindings& findings) {
  std::string text = sync_title(subject) + '\n' + subject.description() + "\n\n";
  for (const Scenario& scenario : findings.scenarios) text += placement_table(scenario) + '\n';
  for (const Side side : findings.never_first) {
    text += scenario_name(side) + ": no split gave such a run. Try more data.\n\n";
  }
  return text + join_order_table(findings, subject.repetitions()) + '\n' +
         waiting_table(findings, subject.gpu());
}

cli::Json placement_json(const Placement& one, Side first) {
  return {{"name", name(one.point)},      {"first", name(first)},     {"complete", one.complete},
          {"cpu_done", one.cpu_done},     {"gpu_done", one.gpu_done}, {"seconds", one.seconds},
          {"time_error", one.time_error}, {"verdict", one.verdict()}};
}

cli::Json scenario_json(const Scenario& one) {
  return {{"first", name(one.first)},
          {"alpha", one.alpha},
          {"cpu_end_seconds", one.run.report.cpu_end_seconds},
          {"gpu_end_seconds", one.run.report.gpu_end_seconds},
          {"join_cpu_then_gpu_seconds", one.waiting_for_cpu_first},
          {"join_gpu_then_cpu_seconds", one.waiting_for_gpu_first}};
}

cli::Json wait_json(const WaitCost& one) {
  return {{"on", wait_name(one.scope)},     {"by", wait_name(one.mode)},
          {"latency", one.latency},         {"latency_with_neighbour", one.latency_with_neighbour},
          {"cpu_seconds", one.cpu_seconds}, {"cpu_load", one.cpu_load}};
}

cli::Json sync_json(const Subject& subject, const SyncFindings& findings, const std::string& svg) {
  cli::Json placements = cli::Json::array();
  cli::Json runs = cli::Json::array();
  cli::Json never_first = cli::Json::array();
  cli::Json waits = cli::Json::array();
  for (const Scenario& scenario : findings.scenarios) {
    runs.push_back(scenario_json(scenario));
    for (const Placement& one : scenario.placements) {
      placements.push_back(placement_json(one, scenario.first));
    }
  }
  for (const Side side : findings.never_first) never_first.push_back(name(side));
  for (const WaitCost& one : findings.waits) waits.push_back(wait_json(one));
  cli::Json json = subject.json("sync");
  json.update({{"placements", placements},
               {"runs", runs},
               {"never_first", never_first},
               {"waits", waits},
               {"svg", svg}});
  return json;
}

/// A file that the user may have asked for. Like a Figure, it is opened before the work starts.
class ExtraFile {
 public:
  explicit ExtraFile(const std::string& path) {
    if (!path.empty()) file_.emplace(path);
  }

  template <class Write>
  void save(Write write) {
    if (!file_) return;
    std::ostringstream text;
    write(text);
    file_->write(text.str());
    file_->commit();
  }

 private:
  std::optional<io::OutputFile> file_;
};

std::string run_sync_study(const cli::StudyRequest& request) {
  refuse_options(request, {"--policy", "--alpha", "--dump-at", "--m5ops", "--nvtx"});
  const auto waits = static_cast<unsigned>(request.arguments.whole("--waits", {1, 100'000}));
  Figure figure(request);
  ExtraFile stats(request.options.stats);
  ExtraFile trace(request.options.trace);
  Subject subject(request);

  SyncFindings findings;
  PlacementExperiment experiment(subject);
  for (const Side first : {Side::cpu, Side::gpu}) {
    if (std::optional<Scenario> scenario = experiment.find(first)) {
      findings.scenarios.push_back(std::move(*scenario));
    } else {
      findings.never_first.push_back(first);
    }
  }
  findings.waits = measure_waiting(subject.gpu(), waits, request.options.run.stop);

  figure.save(timeline_svg(sync_title(subject), subject.description(), findings.scenarios));
  stats.save([&](std::ostream& out) {
    const bool json = request.options.stats.ends_with(".jsonl");
    std::ranges::for_each(experiment.dumps(), json ? json_sink(out) : text_sink(out));
  });
  trace.save([&](std::ostream& out) { experiment.trace().write(out); });
  if (request.options.json) return cli::json_line(sync_json(subject, findings, figure.path()));
  return sync_text(subject, findings) + "\nThe timeline is in " + figure.path() + '\n';
}

}  // namespace

cli::Study sync_study() {
  return {
      .name = "sync",
      .summary = "Show what a stats dump sees at each sync point, and what waiting costs",
      .options = {{"--waits", "Kernels to wait for in each way", "N", "40"}, svg_option("sync")},
      .takes_workload = true,
      .run = run_sync_study};
}

}  // namespace yoke::study

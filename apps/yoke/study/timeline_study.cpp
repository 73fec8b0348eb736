// yoke study timeline: a picture of one warm run.
#include <fmt/format.h>

#include <algorithm>

#include "charts/table.hpp"
#include "study/studies.hpp"
#include "study/timeline.hpp"

namespace yoke::study {
namespace {

std::string run_timeline_study(const cli::StudyRequest& request) {
  cli::refuse_options(request.arguments, {"--dump-at", "--m5ops", "--nvtx", "--stats", "--trace"},
                      "this study");
  io::OutputFile chart = open_chart(request);
  LoadedWorkload workload(request);
  RunOptions options = request.options.run;
  for (unsigned run = 0; run < runs_to_settle; ++run) workload.run(options);
  Trace trace;
  options.observers.push_back(&trace);
  for (unsigned rep = 0; rep < workload.repetitions(); ++rep) workload.run(options);
  std::vector<TracedRun> runs = trace.runs();
  std::ranges::sort(runs, {}, [](const TracedRun& run) { return run.report.seconds; });
  const TracedRun& middle = runs[(runs.size() - 1) / 2];

  const Report& report = middle.report;
  const std::string title = fmt::format("{}: the median run of {}, under policy {}",
                                        workload.name(), runs.size(), name(report.policy));
  const TimelinePanel panel{
      fmt::format("The CPU ran {} tasks and the GPU {}, in {}", report.tasks.cpu, report.tasks.gpu,
                  time_text(report.seconds)),
      middle};
  save(chart, timeline_svg(title, workload.description(), {&panel, 1}));
  if (!request.options.json) {
    return fmt::format("{}\n{}\n\n{}\nThe timeline is in {}\n", title, workload.description(),
                       panel.title, cli::shown(chart.path()));
  }
  cli::Json json = workload.json("timeline");
  json.update(
      {{"seconds", report.seconds}, {"cpu_tasks", report.tasks.cpu}, {"svg", chart.path()}});
  return cli::json_line(std::move(json));
}

}  // namespace

cli::Study timeline_study() {
  return {.name = "timeline",
          .summary = "Draw what the CPU threads, the link and the GPU do during one run",
          .options = {svg_option("timeline")},
          .takes_workload = true,
          .run = run_timeline_study};
}

}  // namespace yoke::study

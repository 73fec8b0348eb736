// yoke study timeline: a picture of one warm run.
#include <fmt/format.h>

#include "charts/table.hpp"
#include "study/timeline.hpp"

namespace yoke::study {

StudyResult timeline_study(const StudyRequest& request) {
  LoadedWorkload workload(request);
  const Repeats repeats = workload.repeats(runs_to_settle);
  const auto [seconds, middle] = repeat(repeats, [&](bool) {
    Trace trace;
    RunOptions options = request.options.run;
    options.observers.push_back(&trace);
    workload.run(options);
    return trace.runs().front();
  });
  const std::optional<double> spread = MedianTime::of(seconds).spread;

  const Report& report = middle.report;
  const std::string title = fmt::format("{}: the median run of {}, under policy {}",
                                        workload.name(), repeats.reps, name(report.policy));
  const TimelinePanel panel{
      fmt::format("The CPU ran {} tasks and the GPU {}, in {}", report.tasks.cpu, report.tasks.gpu,
                  time_text(report.seconds)),
      middle};
  cli::Json json = workload.json("timeline");
  json.update(
      {{"seconds", report.seconds}, {"spread", json_of(spread)}, {"cpu_tasks", report.tasks.cpu}});
  return {fmt::format("{}\n{}\n\n{} (spread {})\nThe timeline is in ", title,
                      workload.description(), panel.title, spread_text(spread)),
          json,
          {{"--svg", timeline_svg(title, workload.description(), {&panel, 1})}}};
}

}  // namespace yoke::study

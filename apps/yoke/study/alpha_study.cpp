// yoke study alpha: every static split, beside the dynamic and auto policies.
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

#include "charts/draw.hpp"
#include "charts/table.hpp"
#include "study/loaded_workload.hpp"

namespace yoke::study {
namespace {

/// The median run under one policy.
struct PolicyTiming {
  std::optional<double> alpha;  ///< Of a static split.
  Report run;
  MedianTime time;

  [[nodiscard]] double cpu_share() const {
    const TaskCounts& tasks = run.tasks;
    return tasks.total == 0 ? 0 : static_cast<double>(tasks.cpu) / static_cast<double>(tasks.total);
  }
};

/// The static splits in order, then dynamic, then auto.
std::vector<PolicyTiming> sweep_alpha(LoadedWorkload& workload, std::uint64_t steps) {
  std::vector<RunOptions> options;
  for (std::uint64_t step = 0; step <= steps; ++step) {
    options.push_back(workload.options(static_cast<double>(step) / static_cast<double>(steps)));
  }
  options.push_back(workload.options(Policy::dynamic));
  options.push_back(workload.options(Policy::automatic));
  for (unsigned run = 0; run < runs_to_settle; ++run) workload.run(options.back());

  const auto all = take_turns(workload.repeats(), options.size(),
                              [&](std::size_t i, bool) { return workload.run(options[i]); });
  std::vector<PolicyTiming> timings;
  timings.reserve(all.size());
  for (const auto& [seconds, typical] : all) {
    timings.push_back({options[timings.size()].alpha, typical, MedianTime::of(seconds)});
  }
  return timings;
}

std::string alpha_table(std::span<const PolicyTiming> all, const PolicyTiming& best) {
  Table table{{"policy", "alpha", "time", "spread", "rate", "CPU's share", "CPU ends", "GPU ends",
               "behind best static"}};
  for (const PolicyTiming& one : all) {
    const Report& run = one.run;
    table.push_back(
        {std::string(name(run.policy)), one.alpha ? fmt::format("{:.2f}", *one.alpha) : "",
         time_text(run.seconds), spread_text(one.time.spread),
         rate_text(static_cast<double>(run.bytes) / run.seconds), percent_text(one.cpu_share()),
         run.tasks.cpu != 0 ? time_text(run.cpu_end_seconds) : "",
         run.tasks.gpu != 0 ? time_text(run.gpu_end_seconds) : "",
         &one == &best ? "best" : difference_text(difference(one.time, best.time))});
  }
  return table_text(table, "<");
}

cli::Json timing_json(const PolicyTiming& one, const PolicyTiming& best) {
  cli::Json json;
  if (one.alpha) json["alpha"] = *one.alpha;
  json.update({{"seconds", one.run.seconds},
               {"spread", one.time.spread.value_or(0)},
               {"difference", json_of(difference(one.time, best.time))},
               {"cpu_share", one.cpu_share()},
               {"cpu_end_seconds", one.run.cpu_end_seconds},
               {"gpu_end_seconds", one.run.gpu_end_seconds}});
  return json;
}

LineChart alpha_chart(const LoadedWorkload& workload, std::span<const PolicyTiming> all,
                      const PolicyTiming& best) {
  LineChart chart{.title = workload.name() + ": every static split, beside dynamic and auto",
                  .subtitle = workload.description(),
                  .x = {"alpha: the CPU's share of the tasks"},
                  .y = {"time (ms)"}};
  LineChart::Series cpu{"CPU ends"};
  LineChart::Series gpu{"GPU ends"};
  LineChart::Series whole{fmt::format("static run (best {} at {:.2f})", time_text(best.run.seconds),
                                      best.alpha.value())};
  for (const auto& [alpha, run, time] : all) {
    if (alpha) {
      cpu.points.push_back({alpha.value(), run.cpu_end_seconds * 1e3});
      gpu.points.push_back({alpha.value(), run.gpu_end_seconds * 1e3});
      whole.points.push_back({alpha.value(), run.seconds * 1e3});
    } else {
      chart.levels.push_back(
          {fmt::format("{} ({})", name(run.policy), time_text(run.seconds)), run.seconds * 1e3});
    }
  }
  chart.series = {cpu, gpu, whole};
  return chart;
}

}  // namespace

StudyResult alpha_study(const StudyRequest& request) {
  const std::uint64_t steps = request.options.given.whole("--steps", {1, 100});
  LoadedWorkload workload(request);
  const std::vector<PolicyTiming> all = sweep_alpha(workload, steps);
  const std::span splits(all.data(), steps + 1);
  const PolicyTiming& best = *std::ranges::min_element(
      splits, {}, [](const PolicyTiming& one) { return one.run.seconds; });

  const LineChart chart = alpha_chart(workload, all, best);
  cli::Json json = workload.json("alpha");
  json["dynamic"] = timing_json(all[steps + 1], best);
  json["auto"] = timing_json(all.back(), best);
  json["best_static"] = timing_json(best, best);
  for (const PolicyTiming& split : splits) json["static"].push_back(timing_json(split, best));
  return {fmt::format("{}\n{}\n\n{}\nEach row is the median run of {}. The chart is in ",
                      chart.title, chart.subtitle, alpha_table(all, best), workload.repeats().reps),
          json,
          {{"--svg", to_svg(chart)}}};
}

}  // namespace yoke::study

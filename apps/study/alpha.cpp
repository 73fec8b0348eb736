#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "charts/charts.hpp"
#include "charts/table.hpp"
#include "charts/warm_up.hpp"
#include "study/figure.hpp"
#include "study/sharing_studies.hpp"
#include "study/subject.hpp"

namespace yoke::study {
namespace {

/// One way to share the work, and its runs from the fastest to the slowest.
struct Sharing {
  RunOptions options;
  std::vector<Report> runs{};

  [[nodiscard]] const Report& typical() const { return runs[(runs.size() - 1) / 2]; }
  [[nodiscard]] double seconds() const { return typical().seconds; }
  [[nodiscard]] double spread() const {
    return (runs.back().seconds - runs.front().seconds) / seconds();
  }
  [[nodiscard]] double alpha() const { return options.alpha.value_or(0); }
  [[nodiscard]] double cpu_share() const {
    const TaskCounts& tasks = typical().tasks;
    return tasks.total == 0 ? 0 : static_cast<double>(tasks.cpu) / static_cast<double>(tasks.total);
  }
  [[nodiscard]] bool is_static() const { return options.policy == Policy::static_split; }
};

/// The static splits in order, then dynamic, then auto.
std::vector<Sharing> sweep_alpha(Subject& subject, std::uint64_t steps) {
  std::vector<Sharing> all;
  for (std::uint64_t step = 0; step <= steps; ++step) {
    all.push_back({subject.options(static_cast<double>(step) / static_cast<double>(steps))});
  }
  all.push_back({subject.options(Policy::dynamic)});
  all.push_back({subject.options(Policy::automatic)});

  for (unsigned run = 0; run < runs_to_settle; ++run) subject.run(all.back().options);

  // They take turns, so that a drift in the machine's speed favours none of them.
  for (unsigned round = 0; round < subject.repetitions(); ++round) {
    for (Sharing& sharing : all) sharing.runs.push_back(subject.run(sharing.options));
  }
  for (Sharing& sharing : all) std::ranges::sort(sharing.runs, {}, &Report::seconds);
  return all;
}

const Sharing& best_static(std::span<const Sharing> all) {
  return *std::ranges::min_element(
      all, {}, [](const Sharing& one) { return std::pair(!one.is_static(), one.seconds()); });
}

std::string alpha_title(const Subject& subject) {
  return subject.workload() + ": every static split, beside dynamic and auto";
}

std::string alpha_table(std::span<const Sharing> all) {
  const Sharing& best = best_static(all);
  Table table({{"policy", Align::left},
               {"alpha"},
               {"time"},
               {"spread"},
               {"rate"},
               {"CPU's share"},
               {"CPU ends"},
               {"GPU ends"},
               {"time / best static"}});
  for (const Sharing& one : all) {
    const Report& run = one.typical();
    table.add({std::string(name(one.options.policy)),
               one.is_static() ? fmt::format("{:.2f}", one.alpha()) : "", time_text(run.seconds),
               percent_text(one.spread()), rate_text(static_cast<double>(run.bytes) / run.seconds),
               percent_text(one.cpu_share()),
               run.tasks.cpu != 0 ? time_text(run.cpu_end_seconds) : "",
               run.tasks.gpu != 0 ? time_text(run.gpu_end_seconds) : "",
               &one == &best ? "best" : fmt::format("{:.2f}", run.seconds / best.seconds())});
  }
  return table.text();
}

cli::Json sharing_json(const Sharing& one) {
  const Report& run = one.typical();
  cli::Json json;
  if (one.is_static()) json["alpha"] = one.alpha();
  json.update({{"seconds", run.seconds},
               {"spread", one.spread()},
               {"cpu_share", one.cpu_share()},
               {"cpu_end_seconds", run.cpu_end_seconds},
               {"gpu_end_seconds", run.gpu_end_seconds}});
  return json;
}

cli::Json alpha_json(const Subject& subject, std::span<const Sharing> all, const std::string& svg) {
  cli::Json json = subject.json("alpha");
  cli::Json splits = cli::Json::array();
  for (const Sharing& one : all) {
    if (one.is_static()) {
      splits.push_back(sharing_json(one));
    } else {
      json[name(one.options.policy)] = sharing_json(one);
    }
  }
  json.update({{"best_static", sharing_json(best_static(all))}, {"static", splits}, {"svg", svg}});
  return json;
}

LineChart alpha_chart(const Subject& subject, std::span<const Sharing> all) {
  const Sharing& best = best_static(all);
  LineChart::Series cpu{"CPU ends"};
  LineChart::Series gpu{"GPU ends"};
  LineChart::Series whole{
      fmt::format("static run (best {} at {:.2f})", time_text(best.seconds()), best.alpha())};
  std::vector<LineChart::Level> levels;
  for (const Sharing& one : all) {
    const Report& run = one.typical();
    if (!one.is_static()) {
      levels.push_back({fmt::format("{} ({})", name(one.options.policy), time_text(run.seconds)),
                        run.seconds * 1e3});
      continue;
    }
    cpu.points.push_back({one.alpha(), run.cpu_end_seconds * 1e3});
    gpu.points.push_back({one.alpha(), run.gpu_end_seconds * 1e3});
    whole.points.push_back({one.alpha(), run.seconds * 1e3});
  }
  return {.title = alpha_title(subject),
          .subtitle = subject.description(),
          .x = {"alpha: the CPU's share of the tasks"},
          .y = {"time (ms)"},
          .series = {cpu, gpu, whole},
          .levels = levels};
}

std::string run_alpha_study(const cli::StudyRequest& request) {
  refuse_options(request,
                 {"--policy", "--alpha", "--dump-at", "--m5ops", "--nvtx", "--stats", "--trace"});
  const std::uint64_t steps = request.arguments.whole("--steps", {1, 100});
  Figure figure(request);
  Subject subject(request);
  const std::vector<Sharing> all = sweep_alpha(subject, steps);
  figure.save(to_svg(alpha_chart(subject, all)));
  if (request.options.json) return cli::json_line(alpha_json(subject, all, figure.path()));
  return fmt::format("{}\n{}\n\n{}\nEach row is the median run of {}. The chart is in {}\n",
                     alpha_title(subject), subject.description(), alpha_table(all),
                     subject.repetitions(), figure.path());
}

}  // namespace

cli::Study alpha_study() {
  return {.name = "alpha",
          .summary = "Time every static split of a workload, beside dynamic and auto",
          .options = {{"--steps", "Steps from alpha 0 to 1", "N", "10"}, svg_option("alpha")},
          .takes_workload = true,
          .run = run_alpha_study};
}

}  // namespace yoke::study

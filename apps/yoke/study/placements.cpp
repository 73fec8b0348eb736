#include "study/placements.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>

#include <algorithm>
#include <cmath>

#include "charts/turns.hpp"
#include "yoke/error.hpp"

namespace yoke::study {
namespace {

/// The late side is first given this many times the early side's work, by time. More is plainer
/// to see, but leaves less of the run in which the two overlap.
constexpr double first_lead = 3;
/// Each further try doubles the lead, so the last few leave the early side next to nothing.
constexpr int most_tries = 20;
/// In a run of several parts the split does not decide which side ends first. Another try helps
/// only if the caller woke too late to see the order, so there are few.
constexpr int most_tries_of_parts = 3;

double median_seconds(LoadedWorkload& workload, const RunOptions& options) {
  return repeat({.reps = 3}, [&](bool) { return workload.run(options).seconds; }).median();
}

StatsOptions dumping_everywhere(std::vector<StatsDump>& dumps) {
  StatsOptions options;
  // Dumps are only kept: writing them out during the run would add to the times that they report.
  options.sinks = {[&dumps](const StatsDump& dump) { dumps.push_back(dump); }};
  options.points.dump_at = {cli::all_sync_points.begin(), cli::all_sync_points.end()};
  // The early dumps are made on purpose, so their warnings go to a log with no sink.
  options.logger = std::make_shared<spdlog::logger>("study");
  return options;
}

PlacedDump placement_of(const StatsDump& dump, const StatsDump& truth) {
  const auto share = [&](const char* row) {
    return truth.at(row) != 0 ? dump.at(row) / truth.at(row) : 1;
  };
  return {.point = dump.sync_point.value_or(SyncPoint::after_both),
          .complete = dump.complete,
          .cpu_done = share("yoke.tasks::cpu"),
          .gpu_done = share("yoke.tasks::gpu"),
          .seconds = dump.at("simSeconds"),
          .time_error = share("simSeconds") - 1};
}

/// Whether `first` ended first, and the caller woke in time to see the other side still at work.
bool shows_its_order(const Scenario& scenario) {
  const Report& report = scenario.run.report;
  const auto& at = [&](SyncPoint point) -> const PlacedDump& {
    return scenario.placements.at(static_cast<std::size_t>(point));
  };
  if (scenario.first == Side::cpu) {
    return report.cpu_end_seconds < report.gpu_end_seconds &&
           at(SyncPoint::after_cpu_join).gpu_done < 1;
  }
  return report.gpu_end_seconds < report.cpu_end_seconds &&
         at(SyncPoint::after_gpu_sync).cpu_done < 1;
}

}  // namespace

std::string PlacedDump::verdict() const {
  if (point == SyncPoint::after_both) return "right";
  if (complete && after_last_part) return "right: the wait was for the last part";
  if (complete) return "right only by luck";
  if (cpu_done < 1 && gpu_done < 1) return "wrong: misses both sides";
  if (cpu_done < 1) return "wrong: misses CPU work";
  return gpu_done < 1 ? "wrong: misses GPU work" : "wrong: a side is still running";
}

std::string scenario_name(Side first) {
  return first == Side::cpu ? "CPU ends first" : "GPU ends first";
}

std::string Scenario::title() const {
  if (!in_order) return "Both waits return together";
  const TaskCounts& tasks = run.report.tasks;
  const std::uint64_t own = first == Side::cpu ? tasks.cpu : tasks.gpu;
  return fmt::format("{}, given {} of {} tasks", scenario_name(first), own, tasks.total);
}

PlacementExperiment::PlacementExperiment(LoadedWorkload& workload)
    : workload_(workload), stats_(dumping_everywhere(dumps_)) {
  if (workload.tasks() < 2) {
    throw InvalidArgument(
        "the job has fewer than two tasks, so the sides cannot share it; "
        "give more data, or a smaller --task-size if the workload takes one");
  }
  cpu_alone_ = median_seconds(workload, workload.options(Policy::cpu));
  gpu_alone_ = median_seconds(workload, workload.options(Policy::gpu));
}

double PlacementExperiment::alpha_for(Side first, double lead) const {
  // The sides take alpha * cpu_alone and (1 - alpha) * gpu_alone, which are to be in this ratio.
  const double ratio = first == Side::cpu ? 1 / lead : lead;
  const double alpha = ratio * gpu_alone_ / (cpu_alone_ + ratio * gpu_alone_);
  // Leave each side at least one task. The runtime rounds tasks * alpha down, hence the halves.
  const auto tasks = static_cast<double>(workload_.tasks());
  return std::clamp(alpha, 1.5 / tasks, (tasks - 0.5) / tasks);
}

Scenario PlacementExperiment::observe(Side first, double alpha) {
  RunOptions options = workload_.options(alpha);
  // These observers go first, so that no other delays a dump. The trace goes before the stats, so
  // that the time it records for a sync point does not include the dump.
  options.observers.insert(options.observers.begin(), {&trace_, &stats_});
  const auto earlier = std::ssize(dumps_);
  // With the early side waited for first, each wait returns when its own side ends. So one run
  // gives the dump that a program with only that wait would get, for both waits.
  workload_.run_waiting_first_for(first, options);

  Scenario scenario{.first = first, .alpha = alpha, .run = trace_.runs().back()};
  for (auto dump = dumps_.begin() + earlier; dump != dumps_.end(); ++dump) {
    scenario.placements.push_back(placement_of(*dump, dumps_.back()));
  }
  std::ranges::sort(scenario.placements, {}, &PlacedDump::point);
  return scenario;
}

void PlacementExperiment::time_join_orders(Scenario& scenario) {
  const RunOptions options = workload_.options(scenario.alpha);
  const auto times = take_turns(workload_.repeats(), 2, [&](std::size_t order, bool) {
    return workload_.run_waiting_first_for(order == 0 ? Side::cpu : Side::gpu, options).seconds;
  });
  scenario.waiting_for_cpu_first = MedianTime::of(times[0].seconds);
  scenario.waiting_for_gpu_first = MedianTime::of(times[1].seconds);
}

void PlacementExperiment::find_spreads(Scenario& scenario) {
  std::vector<StatsDump> dumps;
  Stats stats(dumping_everywhere(dumps));
  RunOptions options = workload_.options(scenario.alpha);
  options.observers.insert(options.observers.begin(), &stats);
  // The scenario's own run is one of the repetitions.
  for (unsigned run = 1; run < workload_.repeats().reps; ++run) {
    workload_.run_waiting_first_for(scenario.first, options);
  }
  for (PlacedDump& one : scenario.placements) {
    std::vector<double> seconds{one.seconds};
    for (const StatsDump& dump : dumps) {
      if (dump.sync_point == one.point) seconds.push_back(dump.at("simSeconds"));
    }
    one.spread = MedianTime::of(seconds).spread;
  }
}

std::optional<Scenario> PlacementExperiment::find(Side first) {
  const int tries = workload_.has_parts() ? most_tries_of_parts : most_tries;
  for (int attempt = 0; attempt < tries; ++attempt) {
    Scenario scenario = observe(first, alpha_for(first, std::ldexp(first_lead, attempt)));
    if (!shows_its_order(scenario)) continue;
    find_spreads(scenario);
    time_join_orders(scenario);
    return scenario;
  }
  return std::nullopt;
}

Scenario PlacementExperiment::evenly_split() {
  Scenario scenario = observe(Side::cpu, 0.5);
  scenario.in_order = false;
  for (PlacedDump& one : scenario.placements)
    one.after_last_part = workload_.has_parts() && one.point != SyncPoint::after_launch;
  find_spreads(scenario);
  time_join_orders(scenario);
  return scenario;
}

}  // namespace yoke::study

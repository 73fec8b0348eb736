#include "schedule/cost_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "base/plan_bytes.hpp"
#include "schedule/guess.hpp"

namespace yoke::detail {
namespace {

double tasks_of(const Prospect& job) { return static_cast<double>(job.plan->tasks); }

/// One task's share of the plan's bytes or flops at these rates, whichever takes longer.
double task_at(const Prospect& job, double bytes_rate, double flops_rate) {
  const auto bytes = static_cast<double>(total_bytes(*job.plan));
  return std::max({bytes / bytes_rate, job.plan->flops / flops_rate, 1e-9}) / tasks_of(job);
}

double guessed_cpu_seconds(const Prospect& job) {
  return tasks_of(job) * task_at(job, guess::core_bytes, guess::core_flops) / job.workers;
}

/// The time from one finished task to the next, by the costs alone.
double interval(Choice choice, const Prospect& job, const Costs& costs) {
  const double cpu = costs.cpu_task / job.workers;
  const double gpu = costs.gpu_task / job.gpus;
  if (choice == Choice::cpu) return cpu;
  if (choice == Choice::gpu) return std::max(gpu, costs.staging_task / job.workers);
  if (choice == Choice::cached) return task_at(job, guess::gpu_bytes, guess::gpu_flops) / job.gpus;
  // Each task that the GPUs take saves a worker its running, less its staging.
  const double saved = std::max(0.0, 1 - costs.staging_task / costs.cpu_task);
  return std::max({1 / (1 / cpu + saved / gpu), std::min(cpu, costs.staging_task / job.workers),
                   costs.cpu_task / tasks_of(job)});
}

/// The least time that a choice could take now. The costs are newer than a loser's last run, but
/// may be up to twice too high, since they were measured while both sides used the memory.
double least_seconds(Choice choice, const Prospect& job, const Costs& costs) {
  return tasks_of(job) * interval(choice, job, costs) / 2;
}

bool is_pageable(const Prospect& job) { return job.staged || job.pinned_for_run > 0; }

double least_latency(const Prospect& job) {
  // A round also sends back its count of items.
  return (job.home != nullptr ? 2 : 1) * guess::launch_seconds +
         (is_pageable(job) ? guess::pageable_seconds : 0) +
         2 * job.pinned_for_run / guess::pinning_bytes;
}

bool is_worth_a_launch(Choice choice, const Prospect& job, double best) {
  return choice == Choice::cpu || best >= least_latency(job);
}

/// On pageable memory, a GPU seldom wins a job that is little longer than its own latency. So its
/// trials, which begin by loading kernels, wait until the job's runs have taken as long as that
/// does. Its first few may be long only because their pages are new.
bool is_too_soon(const Prospect& job, const Trials& trials, double on_cpu, std::size_t cpu_runs) {
  if (cpu_runs < Estimate::kept / 2) on_cpu = std::min(on_cpu, guessed_cpu_seconds(job));
  return is_pageable(job) && on_cpu < least_latency(job) + jitter_seconds &&
         trials.seconds.count() == 0 && trials.waited < guess::kernel_load_seconds;
}

/// What a choice costs beside its tasks. `to_bring_in` is the time that a GPU takes to join.
double fixed_seconds(Choice choice, const Prospect& job, double to_bring_in) {
  const double moves = (choice == Choice::cached ? job.to_cache : job.to_host) / guess::link_bytes;
  if (choice == Choice::cpu) return moves;
  // CUDA starts more slowly on busy cores.
  return moves + to_bring_in + (choice == Choice::both && job.cold ? guess::start_seconds / 2 : 0);
}

/// How much quicker a choice may be than its forecast, which rests on that many runs.
double benefit_of_doubt(double seconds, double by_costs, std::size_t runs) {
  // A first run may have spent time on setting up: as much as it took beyond what the costs say.
  const double set_up = std::min(seconds - by_costs, guess::kernel_load_seconds);
  if (runs < 2) return std::max({doubt * seconds, std::min(jitter_seconds, seconds), set_up});
  const bool warm = runs == Estimate::kept || static_cast<double>(runs) * seconds > jitter_seconds;
  return warm ? 0 : warming(seconds) / 2;
}

}  // namespace

// Jobs are alike if they share a name, a variant, a kind of memory, and a size within a factor
// of 2.
CostModel::Record& CostModel::record_of(const Prospect& job) {
  const Plan& plan = *job.plan;
  const std::hash<std::string> hash;
  constexpr std::size_t most_kinds = 4096;
  if (records_.size() >= most_kinds) records_.clear();
  return records_[{hash(plan.name), hash(plan.variant), static_cast<std::uint64_t>(job.memory),
                   std::bit_floor(plan.tasks), std::bit_floor(plan.task_bytes)}];
}

void CostModel::choose_quickest(const Record& record, double once, Advice& advice) {
  const Prospect& job = advice.job;
  Decision& decision = advice.decision;
  double best = INFINITY;
  for (const Choice choice : all_choices) {
    if (choice == Choice::cached && (job.cold || !job.cacheable)) continue;
    const Trials& trials = record.trials.at(static_cast<std::size_t>(choice));
    const std::size_t runs = trials.seconds.count();
    const double fixed = fixed_seconds(choice, job, once + (runs == 0 ? least_latency(job) : 0));
    const double by_costs = tasks_of(job) * interval(choice, job, decision.costs);
    const double work = runs != 0 ? tasks_of(job) * trials.expected() : by_costs;
    decision.forecasts.at(static_cast<std::size_t>(choice)) = {fixed + work, runs != 0};
    const bool may_gain = least_seconds(choice, job, decision.costs) < work;
    // The CPU's cost is itself that of its first run, so only the guess can show that one as slow.
    const double if_warm = choice == Choice::cpu && runs == 1
                               ? std::min(by_costs, guessed_cpu_seconds(job))
                               : by_costs;
    double hope = fixed + work - (may_gain ? benefit_of_doubt(work, if_warm, runs) : 0);
    // Judge the choice that has just run by that run too, so that it goes on while it is winning.
    if (runs != 0 && trials.waited == 0)
      hope = std::min(hope, fixed + tasks_of(job) * trials.seconds.latest());
    const double on_cpu = decision.forecast(Choice::cpu).seconds;
    if (hope >= best || !is_worth_a_launch(choice, job, on_cpu) ||
        (choice != Choice::cpu &&
         is_too_soon(job, trials, on_cpu, record.trials[0].seconds.count())))
      continue;
    best = hope;
    decision.choice = choice;
    decision.reason =
        runs == 0 ? "it may be the fastest" : "it has been the fastest, or close to it";
  }
}

void CostModel::choose_home(double once, Advice& advice) {
  Home& home = *advice.job.home;
  Decision& decision = advice.decision;
  const auto [stay, go] = home.side == Side::cpu ? std::pair(Choice::cpu, Choice::gpu)
                                                 : std::pair(Choice::gpu, Choice::cpu);
  const double there_and_back =
      2 * home.move_seconds.usual(guess::launch_seconds + home.bytes / guess::link_bytes);
  const bool moves = home.move.pays(decision.forecast(stay).seconds - decision.forecast(go).seconds,
                                    there_and_back + (go == Choice::gpu ? once : 0));
  decision.choice = moves ? go : stay;
}

bool CostModel::choose_favoured(Advice& advice) {
  const Prospect& job = advice.job;
  Decision& decision = advice.decision;
  const Choice on_gpu = job.cacheable ? Choice::cached : Choice::gpu;
  const Choice choice = job.favoured == Side::cpu ? Choice::cpu : on_gpu;
  const double best = decision.forecast(decision.choice).seconds;
  if (!job.favoured || !is_worth_a_launch(choice, job, best) ||
      decision.forecast(choice).seconds > 2 * best + jitter_seconds)
    return false;
  decision.choice = choice;
  decision.reason = "it suits the runs before and after it";
  return true;
}

void CostModel::choose_retrial(const Record& record, Advice& advice) {
  const Prospect& job = advice.job;
  Decision& decision = advice.decision;
  const double best = decision.forecast(decision.choice).seconds;
  for (const Choice choice : all_choices) {
    const auto index = static_cast<std::size_t>(choice);
    const Trials& loser = record.trials.at(index);
    const double seconds = decision.forecast(choice).seconds;
    if (seconds <= best || !is_worth_a_launch(choice, job, best)) continue;
    // Retry a loser against the best case: its old time may have been taken under a load that has
    // since ended. So it is set beside the winner's time of then, if that was longer than now.
    const double hope = std::max(seconds - tasks_of(job) * loser.seconds.spread(),
                                 least_seconds(choice, job, decision.costs));
    const double loss = hope - std::max(best, tasks_of(job) * record.rivals.at(index));
    if (!loser.is_due(loss, best)) continue;
    decision.choice = choice;
    decision.reason = "it is slower, but due another try";
    // Forget the GPU's old speed. If that was low, it would get no lease, and so no new speed.
    if (job.plan->flops == 0) advice.known.gpu_task = 0;
    advice.retrial = true;
    return;
  }
}

Advice CostModel::advise(const Prospect& job) {
  const std::scoped_lock lock(mutex_);
  const Record& record = record_of(job);
  const double tasks = tasks_of(job);
  const bool first = record.cpu_task.count() == 0;
  const double latency = record.latency.usual(least_latency(job));
  const bool loads =
      job.home != nullptr ? !job.home->kernels_loaded : first && !record.kernels_loaded;
  const double once = (job.cold ? guess::start_seconds : 0) + job.to_pin / guess::pinning_bytes +
                      (loads ? guess::kernel_load_seconds : 0);
  // Other jobs with the same home say more of a task than its bytes do.
  const double quickest = job.home != nullptr ? job.home->quickest_task : 0;
  const Costs costs{
      record.cpu_task.usual(std::max(quickest, task_at(job, guess::core_bytes, guess::core_flops))),
      record.gpu_task.usual(
          std::max(quickest * guess::core_bytes / guess::gpu_bytes,
                   task_at(job, std::min(job.reuse * guess::link_bytes, guess::gpu_bytes),
                           guess::gpu_flops))),
      job.staged ? record.staging_task.usual(task_at(job, guess::core_bytes, INFINITY)) : 0,
      latency + once};
  Advice advice{
      job,
      {.costs = costs},
      {record.cpu_task.usual(), record.gpu_task.usual(job.plan->flops > 0 ? costs.gpu_task : 0),
       record.staging_task.usual(), costs.latency},
      record.gpu_speeds,
      record.runs};
  Decision& decision = advice.decision;
  choose_quickest(record, job.home != nullptr ? 0 : once, advice);
  if (job.home != nullptr) {
    choose_home(once, advice);
    return advice;
  }
  const bool favoured = !job.cold && !first && choose_favoured(advice);
  if (!job.cold && !favoured) choose_retrial(record, advice);
  if (advice.retrial) return advice;

  const double best = decision.forecast(decision.choice).seconds;
  // A first forecast from bytes alone is poor, so the GPUs stay on call. One from flops is trusted
  // unless the job is long enough for an error in it to matter.
  const bool unknown = first && (job.plan->flops == 0 || best / doubt > costs.latency);
  advice.on_call = decision.choice == Choice::cpu &&
                   (unknown || (record.trials[0].seconds.count() > 1 && best > jitter_seconds));
  if (job.cold && !first) {
    const double warm = latency + tasks * std::min(interval(Choice::both, job, costs),
                                                   interval(Choice::gpu, job, costs));
    advice.start_gpus = start_.pays(std::max(0.0, best - warm), guess::start_seconds);
  }
  return advice;
}

Advice CostModel::advise_batch(const Plan& batch) {
  Advice advice = advise({.plan = &batch});
  advice.on_call = false;
  // The runs make their own trials first.
  if (advice.earlier_runs < 2 * Estimate::kept) {
    advice.decision.choice = Choice::both;
    advice.retrial = false;
  }
  return advice;
}

bool Advice::calls_gpus(double elapsed, double claimed, double cpu_task) const {
  Costs costs = decision.costs;
  // Wait until some claims have been timed after the first, which are slow while caches fill.
  if (cpu_task == 0 || elapsed < 2 * curiosity * costs.latency) return false;
  costs.cpu_task = cpu_task;
  const double tasks = tasks_of(job);
  const auto expected = [&](Choice choice) {
    const Forecast& forecast = decision.forecast(choice);
    return forecast.measured ? forecast.seconds / tasks : interval(choice, job, costs);
  };
  const double late = std::max(0.0, elapsed - jitter_seconds - claimed * expected(Choice::cpu));
  const double alone = expected(Choice::cpu) + late / (claimed + doubt * tasks);
  return costs.latency + (tasks - claimed) * expected(Choice::both) <
         (tasks - claimed) * alone * (1 - doubt / 2);
}

void CostModel::learn(const Advice& advice, const Sample& sample) {
  const std::scoped_lock lock(mutex_);
  const Prospect& job = advice.job;
  const Choice choice = advice.decision.choice;
  Record& record = record_of(job);
  const double tasks = tasks_of(job);
  const bool first = record.cpu_task.count() == 0;
  const bool alone = choice == Choice::cpu && !sample.used_gpus;
  record.cpu_task.add(alone && !advice.on_call ? sample.seconds * job.workers / tasks
                                               : sample.costs.cpu_task);
  record.staging_task.add(sample.costs.staging_task);
  ++record.runs;
  if (Home* const home = job.home; home != nullptr && alone) {
    const double task = record.cpu_task.latest();
    home->quickest_task = home->quickest_task != 0 ? std::min(home->quickest_task, task) : task;
  }

  double rival = INFINITY;
  for (const Choice each : all_choices) {
    record.trials.at(static_cast<std::size_t>(each)).waited += sample.seconds;
    const double seconds = advice.decision.forecast(each).seconds;
    if (seconds > 0) rival = std::min(rival, seconds);
  }
  // Do not learn a choice's time from a run that also started CUDA, pinned memory or loaded
  // kernels.
  bool& kernels_loaded = job.home != nullptr ? job.home->kernels_loaded : record.kernels_loaded;
  const bool loaded = sample.used_gpus && !std::exchange(kernels_loaded, true);
  if (!alone && (loaded || job.cold || job.to_pin > 0 || (first && advice.on_call))) return;
  if (advice.retrial && sample.costs.gpu_task > 0) record.gpu_task.forget();
  record.gpu_task.add(sample.costs.gpu_task);
  record.latency.add(sample.costs.latency);
  if (!sample.gpu_speeds.empty()) record.gpu_speeds = sample.gpu_speeds;

  Trials& trials = record.trials.at(static_cast<std::size_t>(choice));
  if (advice.retrial) trials.forget();
  const double moved =
      choice == Choice::cached || job.home != nullptr ? sample.link_bytes : job.to_host;
  trials.add(std::max(sample.seconds - moved / guess::link_bytes, sample.seconds / 100) / tasks);
  record.rivals.at(static_cast<std::size_t>(choice)) = rival / tasks;
}

}  // namespace yoke::detail

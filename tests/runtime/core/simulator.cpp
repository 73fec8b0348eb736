#include "simulator.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "schedule/dispatcher.hpp"

namespace yoke::test {
namespace {

constexpr double never = INFINITY;
constexpr unsigned staged_lease_bytes = 1 << 20;
constexpr double seconds_a_claim = 0.3e-6;
constexpr double seconds_a_lease = 2e-6;

double total(const std::vector<double>& rates) { return std::reduce(rates.begin(), rates.end()); }

/// Each GPU's feeder takes a core.
unsigned cores_beside_gpus(const Machine& machine) {
  return machine.cores - static_cast<unsigned>(machine.gpu_rates.size());
}

detail::Participants participants_for(const detail::Advice& advice, const Machine& machine) {
  const Choice choice = advice.decision.choice;
  if (choice == Choice::cpu && !advice.on_call) return {.workers = machine.cores};
  return {.policy = choice == Choice::gpu ? Policy::gpu : Policy::automatic,
          .workers = advice.on_call ? machine.cores : cores_beside_gpus(machine),
          .gpus = static_cast<unsigned>(machine.gpu_rates.size()),
          .known = advice.known,
          .gpu_speeds = advice.gpu_speeds,
          .on_call = advice.on_call};
}

/// One run, from event to event.
class RunSimulation {
 public:
  RunSimulation(const Machine& machine, const detail::Advice& advice, const Plan& plan,
                detail::Participants participants, std::mt19937& noise)
      : machine_(machine),
        advice_(advice),
        plan_(plan),
        noise_(noise),
        participants_(std::move(participants)),
        workers_(participants_.workers),
        queues_(participants_.gpus) {}

  unsigned leases_in_flight = lease_slots;

  void play() {
    if (participants_.gpus != 0 && !advice_.on_call) call();
    for (TaskCounts done; done.cpu + done.gpu < plan_.tasks; done = progress_.counts()) {
      load_ = machine_.load(static_cast<double>(done.cpu + done.gpu) /
                            static_cast<double>(plan_.tasks));
      now_ = std::min(feed_gpus(), employ_workers());
      if (now_ == never) throw Error("the simulated run stands still");
      for (unsigned index = 0; index < workers_.size(); ++index) {
        if (workers_[index].end <= now_) finish(index);
      }
      for (unsigned gpu = 0; gpu < queues_.size(); ++gpu) {
        if (queues_[gpu].empty() || queues_[gpu].front().end > now_) continue;
        progress_.gpu_finished(gpu, queues_[gpu].front().tasks);
        progress_.gpu_ended(gpu);
        queues_[gpu].pop_front();
      }
    }
  }

  [[nodiscard]] double seconds() const { return now_; }
  [[nodiscard]] TaskCounts counts() const { return progress_.counts(); }
  [[nodiscard]] std::uint64_t done_by(unsigned gpu) const { return progress_.done_by(gpu); }
  detail::Sample sample_after(double idle) {
    now_ += idle;
    progress_.result_wanted();
    return progress_.sample();
  }
  [[nodiscard]] bool called() const { return arrival_ != never; }

 private:
  struct Work {
    Range tasks{};
    double begin = 0;
    double end = never;
    Activity::Kind kind = Activity::Kind::work;
  };

  void call() {
    progress_.gpus_called();
    arrival_ = now_ + machine_.start_seconds + machine_.latency;
  }

  /// The seconds for `tasks` at `rate`, when all who are at work share the memory.
  double time_for(Range tasks, double rate) {
    const double cpu = participants_.policy == Policy::gpu
                           ? 0
                           : participants_.workers * machine_.core_rate / load_;
    const double gpu =
        now_ >= arrival_ && machine_.staging_rate == 0 ? total(machine_.gpu_rates) : 0;
    return static_cast<double>(tasks.size() * plan_.task_bytes) / rate *
           std::max(1.0, (cpu + gpu) / machine_.memory_rate) *
           std::uniform_real_distribution(0.9, 1.1)(noise_);
  }

  Range lease(unsigned gpu) {
    const bool staged = machine_.staging_rate != 0;
    if (now_ < arrival_ || queues_[gpu].size() >= (staged ? 32 : leases_in_flight)) return {};
    const Range tasks = dispatcher_.claim_for_gpu(
        gpu,
        {.moved = detail::tasks_in(staged ? staged_lease_bytes : 32 << 20, plan_), .resident = 1});
    if (tasks.empty()) return {};
    const double from =
        std::max(now_ + (staged ? time_for(tasks, machine_.staging_rate / load_) : 0),
                 queues_[gpu].empty() ? 0 : queues_[gpu].back().end);
    queues_[gpu].push_back({tasks, now_,
                            from + (staged ? machine_.staged_launch : seconds_a_lease) +
                                time_for(tasks, machine_.gpu_rates[gpu])});
    return tasks;
  }

  // These two return when something next happens on their side.

  double feed_gpus() {
    double next = now_ < arrival_ ? arrival_ : never;
    for (unsigned gpu = 0; gpu < queues_.size(); ++gpu) {
      while (machine_.staging_rate == 0 && !lease(gpu).empty()) {
      }
      if (!queues_[gpu].empty()) next = std::min(next, queues_[gpu].front().end);
    }
    return next;
  }

  double employ_workers() {
    double next = never;
    for (unsigned index = 0; index < workers_.size(); ++index) {
      Work& work = workers_[index];
      if (work.end == never && (!called() || index < cores_beside_gpus(machine_))) {
        if (const Range staged = machine_.staging_rate != 0 && called() ? lease(0) : Range{};
            !staged.empty()) {
          work = {staged, now_, now_ + time_for(staged, machine_.staging_rate / load_),
                  Activity::Kind::staging};
        } else if (const Range tasks = dispatcher_.claim_for_cpu(); !tasks.empty()) {
          work = {tasks, now_,
                  now_ + seconds_a_claim + time_for(tasks, machine_.core_rate / load_)};
        }
      }
      next = std::min(next, work.end);
    }
    return next;
  }

  void finish(unsigned index) {
    const Work work = std::exchange(workers_[index], {});
    if (progress_.times(work.kind, {Side::cpu, index}))
      progress_.worker_spent(work.kind, work.tasks, now_ - work.begin);
    if (work.kind == Activity::Kind::work) progress_.cpu_finished(work.tasks);
    progress_.cpu_ended();
    const auto claimed = static_cast<double>(plan_.tasks - dispatcher_.worklist().left_for_cpu());
    if (index == 0 && advice_.on_call && !called() &&
        advice_.calls_gpus(now_, claimed, progress_.cpu_task()))
      call();
  }

  const Machine& machine_;
  const detail::Advice& advice_;
  const Plan& plan_;
  std::mt19937& noise_;
  detail::Participants participants_;
  std::vector<Work> workers_;
  std::vector<std::deque<Work>> queues_;
  double arrival_ = never;
  double load_ = 1;
  double now_ = 0;
  detail::Progress progress_{plan_, participants_, [this] { return now_; }};
  detail::Dispatcher dispatcher_{plan_, participants_, progress_};
};

}  // namespace

SimulatedRun Simulator::run(const Plan& plan, double idle) {
  const bool staged = machine.staging_rate != 0;
  const detail::Advice advice = model_.advise(
      {.plan = &plan,
       .memory = staged ? Memory::pageable : Memory::pinned,
       .workers = static_cast<double>(std::min<std::uint64_t>(machine.cores, plan.tasks)),
       .gpus = static_cast<double>(machine.gpu_rates.size()),
       .cold = !gpus_started(),
       .staged = staged});
  RunSimulation game(machine, advice, plan, participants_for(advice, machine), noise_);
  game.play();
  const SimulatedRun run{game.seconds(),
                         advice.on_call && game.called() ? Choice::both : advice.decision.choice,
                         game.counts()};
  model_.learn(advice, game.sample_after(idle));
  if (game.called() || advice.start_gpus) machine.start_seconds = 0;
  return run;
}

SimulatedRun Simulator::run_chain(const detail::LoopsToTile& all, detail::GpuRoom room) {
  const auto all_gpus = static_cast<unsigned>(machine.gpu_rates.size());
  const Plan job = detail::as_one_job(all, "", machine.cores + all_gpus);
  detail::Advice advice = model_.advise({.plan = &job,
                                         .workers = static_cast<double>(machine.cores),
                                         .gpus = static_cast<double>(all_gpus),
                                         .cacheable = detail::fits(all, all_gpus, room),
                                         .reuse = static_cast<double>(all.loops)});
  advice.on_call = false;
  const Policy policy = detail::policy_of(advice.decision.choice);
  const unsigned gpus = policy == Policy::cpu ? 0 : all_gpus;
  const detail::Tiling tiling(all, policy == Policy::gpu ? 0 : machine.cores, gpus, room);
  const unsigned workers = policy == Policy::gpu ? 0 : machine.cores - gpus;

  SimulatedRun run{.choice = advice.decision.choice,
                   .by_gpu = std::vector<std::uint64_t>(all_gpus)};
  const auto play = [&](std::uint64_t parts, std::uint64_t traffic) {
    if (parts == 0) return;
    const Plan plan{.tasks = parts, .task_bytes = traffic / parts, .max_claim = 1, .max_lease = 1};
    detail::Participants sides{.policy = policy, .workers = workers, .gpus = gpus};
    sides.from_both_ends = gpus != 0;
    for (unsigned gpu = 0; gpu < gpus && tiling.stride == 0; ++gpu)
      sides.resident.push_back(
          {task_count(parts * gpu, gpus), task_count(parts * (gpu + 1), gpus)});
    RunSimulation game(machine, advice, plan, sides, noise_);
    // A feeder that slides claims a slab when it has sent all of the last.
    if (tiling.stride != 0) game.leases_in_flight = 1;
    game.play();
    run.seconds += game.seconds();
    run.tasks.cpu += game.counts().cpu * plan.task_bytes;
    for (unsigned gpu = 0; gpu < gpus; ++gpu)
      run.by_gpu[gpu] += game.done_by(gpu) * plan.task_bytes;
  };
  for (std::uint64_t left = all.reach, reach = 0; left != 0; left -= reach) {
    reach = std::min(left, tiling.most_reach.value());
    const std::uint64_t slabs = tiling.slabs(reach), traffic = all.traffic / all.reach * reach;
    const std::uint64_t in_seams = traffic / all.rows * reach * (slabs - 1);
    play(slabs, traffic - in_seams);
    play(slabs - 1, in_seams);
  }
  model_.learn(advice, detail::sample_of(advice, run.seconds, {}));
  return run;
}

double Simulator::oracle(const Plan& plan) const {
  const auto bytes = static_cast<double>(plan.tasks * plan.task_bytes);
  const double load = machine.load(0);
  const double core = machine.core_rate / load;
  const double workers = cores_beside_gpus(machine);
  double gpu = total(machine.gpu_rates);
  double stagers = 0;
  if (machine.staging_rate != 0) {
    stagers = std::min(workers, gpu * load / machine.staging_rate);
    gpu = stagers * machine.staging_rate / load;
  }
  const auto at = [&](double rate) { return bytes / std::min(rate, machine.memory_rate); };
  const double first_copy = stagers > 0 ? staged_lease_bytes * load / machine.staging_rate : 0;
  const double wait = machine.start_seconds + machine.latency + first_copy;
  const double beside = (workers - stagers) * core;
  return std::min(
      {at(machine.cores * core), wait + at(gpu), wait * gpu / (beside + gpu) + at(beside + gpu)});
}

}  // namespace yoke::test

#include "schedule/partitioner.hpp"

#include <algorithm>
#include <cmath>

namespace yoke::detail {
namespace {

// A larger claim touches the cursor less often. An in-place claim is smaller, because the part of
// its source that it saves should stay in the core's cache.
constexpr std::uint64_t claim_bytes = 1 << 20;
constexpr std::uint64_t in_place_claim_bytes = 256 << 10;

// A lease is staged now and then whatever the cost, so that a change in the cost shows.
constexpr std::uint64_t leases_between_samples = 31;

/// The part of the job that the CPU is likely to get.
double expected_cpu_share(const Participants& participants) {
  if (participants.policy == Policy::static_split) return participants.alpha;
  if (participants.policy == Policy::cpu) return 1;
  const double gpu = participants.known.gpu_task * participants.workers;
  const double cpu = participants.known.cpu_task * participants.gpus;
  if (participants.policy == Policy::dynamic) return 0.25;
  return cpu > 0 && gpu > 0 && !participants.on_call ? gpu / (cpu + gpu) : 1;
}

std::uint64_t largest_claim(const Plan& plan, const Participants& participants) {
  if (!plan.costly_claims) {
    return plan.max_claim != 0 ? plan.max_claim
                               : tasks_in(plan.in_place ? in_place_claim_bytes : claim_bytes, plan);
  }
  const double each =
      real(plan.tasks) * expected_cpu_share(participants) / std::max(participants.workers, 1U);
  return std::clamp<std::uint64_t>(static_cast<std::uint64_t>(std::ceil(each)), 1,
                                   plan.max_claim != 0 ? plan.max_claim : max_tasks);
}

}  // namespace

std::uint64_t tasks_open_to_gpus(const Plan& plan, const Participants& participants) {
  if (participants.policy != Policy::static_split) return plan.tasks;
  const std::uint64_t grains = plan.tasks / participants.grain.gpu;
  return plan.tasks -
         static_cast<std::uint64_t>(real(grains) * participants.alpha) * participants.grain.gpu;
}

Partitioner::Partitioner(const Plan& plan, const Participants& participants)
    : participants_(participants),
      tasks_(plan.tasks - participants.resident_tasks()),
      costly_claims_(plan.costly_claims),
      largest_claim_(largest_claim(plan, participants)) {}

std::uint64_t Partitioner::cpu_claim(const Snapshot& now) const {
  const unsigned workers = std::max(participants_.workers, 1U);
  std::uint64_t size = largest_claim_;
  // Claims shrink toward the end, so that no worker is left alone with a large one.
  if (!costly_claims_) size = std::min(size, now.unclaimed / (std::uint64_t{2} * workers) + 1);
  if (participants_.policy != Policy::automatic) return size;
  return static_cast<std::uint64_t>(std::min(real(size), measured_claim(now)));
}

double Partitioner::measured_claim(const Snapshot& now) const {
  const Costs& known = participants_.known;
  const double workers = std::max(participants_.workers, 1U);
  double most = INFINITY;
  // Claims start small while a task's time is unknown. Where claims are costly, a worker gets one
  // small claim and then the rest of its share.
  if (known.cpu_task == 0 && costly_claims_) {
    const double first = std::ceil(real(largest_claim_) / 8);
    most = now.cpu.done == 0 ? first : std::max(first, std::ceil(real(tasks_) / workers) - first);
  } else if (known.cpu_task == 0) {
    most = real(now.cpu.done) / workers / 4 + 1;
  }
  const double cpu = rate(now.cpu, known.cpu_task, participants_.workers);
  if (!now.since_call || cpu == 0) return most;

  const double gpu = rate(now.gpu, known.gpu_task, participants_.gpus);
  const double rest = real(now.unclaimed + now.backlog);
  // The time until the GPUs join. If they are overdue, expect them to take as long again.
  const double wait =
      gpu > 0 && now.backlog + now.gpu.done != 0 ? 0 : std::abs(known.latency - *now.since_call);
  const double seconds_left = gpu > 0 ? (rest + wait * gpu) / (cpu + gpu) : wait;
  most = std::min(most, cpu / workers * seconds_left / (costly_claims_ ? 1 : 3) + 1);
  if (gpu == 0) return most;
  const double queued = real(now.backlog) / gpu;
  // A worker that also stages must be back before the GPUs run dry.
  if (known.staging_task > 0 && known.staging_task < known.cpu_task)
    most = std::min(most, (wait + queued / 2) / known.cpu_task + 1);
  // Give a worker no task if the GPUs would finish everything before it finished that one.
  return queued > 0 ? std::min(most, cpu / workers * rest / gpu) : most;
}

std::uint64_t Partitioner::gpu_lease(const Snapshot& now, std::uint64_t largest) const {
  if (participants_.policy == Policy::automatic) return measured_lease(now, largest);
  if (participants_.policy != Policy::dynamic && participants_.gpus == 1) return largest;
  // Keep a lease to a part of what is left, since others need tasks too and a GPU holds several.
  const std::uint64_t pool = costly_claims_ ? tasks_ : now.unclaimed;
  return std::min(largest, pool / (std::uint64_t{4} * participants_.gpus) + 1);
}

std::uint64_t Partitioner::resident_lease(std::uint64_t unclaimed, std::uint64_t largest) const {
  // Only under Policy::dynamic may the CPU take resident tasks, so only then are some left for it.
  return participants_.policy == Policy::dynamic ? std::min(largest, unclaimed / 4 + 1) : largest;
}

std::uint64_t Partitioner::measured_lease(const Snapshot& now, std::uint64_t largest) const {
  if (now.cpu_task > 0 && now.staging_task > now.cpu_task &&
      now.since_lease / largest < leases_between_samples) {
    return 0;
  }
  const Costs& known = participants_.known;
  const double own = rate(now.gpu, known.gpu_task / now.gpu_speed, 1);
  const double others = rate(now.cpu, known.cpu_task, participants_.workers) + now.other_gpus_rate;
  // Smaller leases let the sides end closer together, but each has a fixed cost, so there is a
  // floor. It is a larger part of a staged lease, since those are small already.
  const double parts = now.staging_task > 0 ? 4 : 16;
  const double smallest = std::max(1.0, real(std::min(largest, tasks_)) / parts);
  if (own == 0) return static_cast<std::uint64_t>(std::ceil(smallest / 4));
  // What this GPU should still take, if it is to end when the others do. Half of it now leaves
  // room to correct the estimate.
  const double due = own / (own + others) * real(now.unclaimed + now.backlog) - real(now.backlog);
  const double lease = std::min(
      {std::max(smallest, costly_claims_ ? due : due / 2), real(largest), real(now.unclaimed)});
  const double start = std::max(real(now.backlog) / own, lease * now.staging_task);
  const bool in_time = start + lease / own <= std::max(real(now.unclaimed) / others, now.cpu_task);
  return in_time ? static_cast<std::uint64_t>(lease) : 0;
}

// The speed from earlier runs weighs as much as a sixteenth of this job's tasks, so the pace that
// this run measures soon outweighs it.
double Partitioner::rate(Pace pace, double known, unsigned count) const {
  const double prior = known > 0 ? real(tasks_) / 16 : 0;
  const double seconds = (pace.done > 0 ? pace.seconds : 0) + prior * known / std::max(count, 1U);
  return seconds > 0 ? (real(pace.done) + prior) / seconds : 0;
}

}  // namespace yoke::detail

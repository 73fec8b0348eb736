#include "schedule/partitioner.hpp"

#include <algorithm>
#include <cmath>

namespace yoke::detail {
namespace {

// A larger claim touches the cursor less often. An in-place claim is smaller, because the part of
// its source that it saves should stay in the core's cache.
constexpr std::uint64_t claim_bytes = 1 << 20;
constexpr std::uint64_t in_place_claim_bytes = 256 << 10;

// The GPU's reads slow the workers too, so a copy that takes nearly as long as the task is a loss.
constexpr double highest_staging_cost = 0.9;
// A lease is staged now and then whatever the cost, so that a change in the cost shows.
constexpr std::uint64_t leases_between_samples = 31;

double real(std::uint64_t count) { return static_cast<double>(count); }

/// The part of the job that the CPU is likely to get.
double expected_cpu_share(const Participants& participants) {
  if (participants.policy == Policy::static_split) return participants.alpha;
  if (participants.policy == Policy::cpu) return 1;
  const Rates& rates = participants.learned;
  return rates.cpu > 0 && rates.gpu > 0 ? rates.cpu / (rates.cpu + rates.gpu * participants.gpus)
                                        : 0.25;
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
  return plan.tasks - static_cast<std::uint64_t>(real(plan.tasks) * participants.alpha);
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

  const double cpu_rate = rate(now.cpu, participants_.learned.cpu);
  const double gpu_rate = rate(now.gpu, participants_.learned.gpu * participants_.gpus);
  if (cpu_rate == 0 || gpu_rate == 0) return size;
  const double rest = real(now.unclaimed + now.backlog);
  const auto done_while_rest_goes_at = [&](double pace) {
    return cpu_rate / workers * rest / pace;
  };
  double most = real(size);
  // The end is nearer than the unclaimed tasks suggest, since the GPU will take many of them.
  if (!costly_claims_) most = std::min(most, done_while_rest_goes_at(cpu_rate + gpu_rate) / 3 + 1);
  // And none at all that the GPU alone would outrun.
  if (now.backlog != 0) most = std::min(most, done_while_rest_goes_at(gpu_rate));
  return static_cast<std::uint64_t>(most);
}

std::uint64_t Partitioner::gpu_lease(const Snapshot& now, std::uint64_t largest) const {
  if (participants_.policy == Policy::automatic) return measured_lease(now, largest);
  if (participants_.policy != Policy::dynamic && participants_.gpus == 1) return largest;
  // Others draw on the same tasks, and a GPU holds several leases at once.
  const std::uint64_t pool = costly_claims_ ? tasks_ : now.unclaimed;
  return std::min(largest, pool / (std::uint64_t{4} * participants_.gpus) + 1);
}

std::uint64_t Partitioner::resident_lease(std::uint64_t unclaimed, std::uint64_t largest) const {
  // Under no other policy does anyone else draw on them.
  return participants_.policy == Policy::dynamic ? std::min(largest, unclaimed / 4 + 1) : largest;
}

std::uint64_t Partitioner::measured_lease(const Snapshot& now, std::uint64_t largest) const {
  if (now.staging_cost > highest_staging_cost &&
      now.since_lease / largest < leases_between_samples) {
    return 0;
  }
  const double own = rate(now.gpu, participants_.learned.gpu);
  const double cpu = rate(now.cpu, participants_.learned.cpu);
  const double share = own > 0 && cpu > 0 ? own / (own + cpu + now.other_gpus_rate) : 0.5;
  // What this GPU should still take, if it is to end when the others do.
  const double due = share * real(now.unclaimed + now.backlog) - real(now.backlog);
  // Smaller leases would end closer together, but each has a fixed cost.
  const double smallest = std::max(1.0, real(std::min(largest, tasks_)) / 16);
  if (due < smallest / 2) return 0;
  // Half of it now leaves room to correct the estimate.
  const double lease = std::max(smallest, costly_claims_ ? due : due / 2);
  return static_cast<std::uint64_t>(std::min(lease, real(largest)));
}

// The learned rate counts as a sixteenth of the job, so this run's own pace soon outweighs it.
double Partitioner::rate(Pace pace, double learned) const {
  const double prior = learned > 0 ? real(tasks_) / 16 : 0;
  const double seconds = (pace.done > 0 ? pace.seconds : 0) + (learned > 0 ? prior / learned : 0);
  return seconds > 0 ? (real(pace.done) + prior) / seconds : 0;
}

}  // namespace yoke::detail

#include "schedule/dispatcher.hpp"

#include <algorithm>

namespace yoke::detail {

// The flags are relaxed: they only say who may claim.

Dispatcher::Dispatcher(const Plan& plan, const Participants& participants, Progress& progress,
                       const GpuHold* hold)
    : policy_(participants.policy),
      plan_(plan),
      progress_(progress),
      hold_(hold),
      partitioner_(plan, participants),
      worklist_(plan, participants),
      opening_(policy_ == Policy::dynamic),
      cpu_held_(policy_ == Policy::static_split && plan.in_place && worklist_.left_for_gpu() != 0) {
}

/// Calls `take(most)`, unless it is the other side's turn.
template <class Take>
Range Dispatcher::deal(Side side, Take take) {
  if (!opening_.load(std::memory_order_relaxed)) return take(max_tasks);

  const std::scoped_lock lock(opening_mutex_);
  if (std::exchange(served_.at(static_cast<std::size_t>(side)), true)) return {};
  const Range tasks = take(task_count(plan_.tasks, 2));
  if (served_[0] && served_[1]) opening_.store(false, std::memory_order_relaxed);
  return tasks;
}

Range Dispatcher::claim_for_cpu() {
  if (policy_ == Policy::gpu || cpu_held_.load(std::memory_order_relaxed)) return {};
  const std::uint64_t size =
      partitioner_.cpu_claim(snapshot(std::nullopt, worklist_.left_for_cpu()));
  if (size == 0) return {};
  return deal(Side::cpu,
              [&](std::uint64_t most) { return worklist_.claim_for_cpu(std::min(size, most)); });
}

Range Dispatcher::claim_for_gpu(unsigned gpu, LeaseLimits limits) {
  if (gpu_exhausted(gpu)) return {};
  const std::uint64_t kept = limits.resident != 0 ? worklist_.left_resident(gpu) : 0;
  const std::uint64_t size =
      kept != 0 ? partitioner_.resident_lease(kept, limits.resident)
                : partitioner_.gpu_lease(snapshot(gpu, worklist_.left_for_gpu()), limits.moved);
  if (size == 0) return {};
  const Range tasks = deal(Side::gpu, [&](std::uint64_t most) {
    most = std::min(size, most);
    return kept != 0 ? worklist_.claim_resident(gpu, most) : worklist_.claim_for_gpu(most);
  });
  if (!tasks.empty()) progress_.gpu_leased(gpu, tasks);
  return tasks;
}

bool Dispatcher::cpu_exhausted() const {
  return policy_ == Policy::gpu || worklist_.left_for_cpu() == 0;
}

bool Dispatcher::gpu_exhausted(unsigned gpu) const {
  return (hold_ != nullptr && hold_->given_up()) ||
         (worklist_.left_for_gpu() == 0 && worklist_.left_resident(gpu) == 0);
}

void Dispatcher::gpu_ready() { cpu_held_.store(false, std::memory_order_relaxed); }

void Dispatcher::stop_waiting_for_gpus() { opening_.store(false, std::memory_order_relaxed); }

void Dispatcher::reopen_for_cpu(unsigned workers) {
  policy_ = Policy::cpu;
  partitioner_ = Partitioner(plan_, {.workers = workers});
  const std::uint64_t most = partitioner_.cpu_claim({.unclaimed = plan_.tasks});
  std::vector<Range> claims;
  for (const Range lease : progress_.lost_leases()) {
    for (std::uint64_t task = lease.begin; task < lease.end; task += most) {
      claims.push_back({task, std::min(task + most, lease.end)});
    }
  }
  worklist_.open_to_cpu(std::move(claims));
}

// Only Policy::automatic looks at the paces, which cost a reading of the clock.
Snapshot Dispatcher::snapshot(std::optional<unsigned> gpu, std::uint64_t unclaimed) const {
  return policy_ == Policy::automatic ? progress_.snapshot(gpu, unclaimed)
                                      : Snapshot{.unclaimed = unclaimed};
}

}  // namespace yoke::detail

#include "schedule/dispatcher.hpp"

#include <algorithm>

#include "base/seconds.hpp"

namespace yoke::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// An in-place task waits for the one before it, so a static split in two halves would run one side
// after the other. Shorter stripes overlap the sides better; longer ones wait less often.
constexpr std::uint64_t stripe_bytes = 8 << 20;
constexpr std::uint64_t fewest_stripes = 8;

Share share_of(Side side, const Plan& plan, const Participants& participants) {
  if (participants.policy != Policy::static_split) return {.tasks = plan.tasks};
  Share share{.tasks = plan.tasks, .side = side, .alpha = participants.alpha};
  if (plan.in_place) {
    share.stripe = std::min(tasks_in(stripe_bytes, plan), plan.tasks / fewest_stripes + 1);
  }
  return share;
}

}  // namespace

Dispatcher::Dispatcher(const Plan& plan, const Participants& participants, Clock::time_point start)
    : participants_(participants),
      tasks_(plan.tasks),
      start_(start),
      partitioner_(plan, participants),
      worklist_(share_of(Side::cpu, plan, participants)),
      ledgers_(participants.gpus),
      opening_(participants.policy == Policy::dynamic),
      cpu_held_(participants.policy == Policy::static_split && plan.in_place) {
  if (participants.policy == Policy::static_split) {
    gpu_worklist_.emplace(share_of(Side::gpu, plan, participants));
    if (exhausted(Side::gpu)) cpu_held_ = false;
  }
}

Range Dispatcher::claim_for_cpu() {
  if (next_redo_.load(relaxed) < redo_.size()) {
    if (const std::size_t next = next_redo_.fetch_add(1, relaxed); next < redo_.size()) {
      return redo_[next];
    }
  }
  if (participants_.policy == Policy::gpu || cpu_held_.load(relaxed)) return {};
  return deal(Side::cpu, partitioner_.cpu_claim(snapshot(std::nullopt)));
}

Range Dispatcher::claim_for_gpu(unsigned gpu, std::uint64_t largest) {
  const Range tasks = deal(Side::gpu, partitioner_.gpu_lease(snapshot(gpu), largest));
  if (tasks.empty()) return {};
  GpuLedger& ledger = ledgers_[gpu];
  const std::scoped_lock lock(ledger.mutex);
  if (ledger.leased.fetch_add(tasks.size(), relaxed) == 0) {
    ledger.first_lease_at.store(elapsed(), relaxed);
  }
  ledger.last_lease_end.store(tasks.end, relaxed);
  ledger.leases.push_back(tasks);
  return tasks;
}

Range Dispatcher::deal(Side side, std::uint64_t size) {
  if (size == 0) return {};
  if (!opening_.load(relaxed)) return list(side).claim(size);

  const std::scoped_lock lock(opening_mutex_);
  if (std::exchange(served_.at(static_cast<std::size_t>(side)), true)) return {};
  const Range tasks = list(side).claim(std::min(size, task_count(tasks_, 2)));
  if (served_[0] && served_[1]) opening_.store(false, relaxed);
  return tasks;
}

bool Dispatcher::exhausted(Side side) const {
  if (side == Side::cpu && next_redo_.load(relaxed) < redo_.size()) return false;
  return (side == Side::cpu && participants_.policy == Policy::gpu) || list(side).unclaimed() == 0;
}

void Dispatcher::cpu_finished(Range tasks) { cpu_done_.fetch_add(tasks.size(), relaxed); }

void Dispatcher::gpu_finished(unsigned gpu, Range tasks) {
  ledgers_[gpu].last_done_at.store(elapsed(), relaxed);
  ledgers_[gpu].done.fetch_add(tasks.size(), relaxed);
}

void Dispatcher::worker_spent(Activity::Kind kind, Range tasks, double seconds) {
  if (!weighs_staging() || kind == Activity::Kind::wait) return;
  (kind == Activity::Kind::staging ? staging_ : running_)
      .add(seconds / static_cast<double>(tasks.size()));
}

void Dispatcher::gpu_ready() { cpu_held_.store(false, relaxed); }

void Dispatcher::gpu_left(unsigned gpu, bool failed) {
  ledgers_[gpu].failed.store(failed, relaxed);
  opening_.store(false, relaxed);
}

bool Dispatcher::has_leased(unsigned gpu) const { return ledgers_[gpu].leased.load(relaxed) != 0; }

void Dispatcher::reopen_for_cpu() {
  participants_.policy = Policy::cpu;
  const std::uint64_t most = partitioner_.cpu_claim({.unclaimed = tasks_});
  for (const GpuLedger& ledger : ledgers_) {
    if (!ledger.failed.load(relaxed)) continue;
    for (const Range lease : ledger.leases) {
      for (std::uint64_t task = lease.begin; task < lease.end; task += most) {
        redo_.push_back({task, std::min(task + most, lease.end)});
      }
    }
  }
}

TaskCounts Dispatcher::progress() const {
  TaskCounts counts{.total = tasks_, .cpu = cpu_done_.load(relaxed)};
  for (unsigned gpu = 0; gpu < participants_.gpus; ++gpu) counts.gpu += pace_of_gpu(gpu).done;
  return counts;
}

bool Dispatcher::untouched() const {
  return worklist_.unclaimed() + (gpu_worklist_ ? gpu_worklist_->unclaimed() : 0) == tasks_;
}

Pace Dispatcher::pace_of_gpu(unsigned gpu) const {
  const GpuLedger& ledger = ledgers_[gpu];
  if (ledger.failed.load(relaxed)) return {};
  return {ledger.done.load(relaxed),
          ledger.last_done_at.load(relaxed) - ledger.first_lease_at.load(relaxed)};
}

double Dispatcher::cpu_seconds_left() const {
  const auto done = static_cast<double>(cpu_done_.load(relaxed));
  // Workers tend to finish their first claims together, so one each must be in before it means
  // much.
  if (done < participants_.workers) return 0;
  return static_cast<double>(worklist_.unclaimed()) * elapsed() / done;
}

Snapshot Dispatcher::snapshot(std::optional<unsigned> gpu) const {
  Snapshot now{.unclaimed = list(gpu ? Side::gpu : Side::cpu).unclaimed()};
  if (participants_.policy != Policy::automatic) return now;
  now.cpu = {cpu_done_.load(relaxed), elapsed()};
  if (gpu && weighs_staging()) {
    const double running = running_.value();
    now.staging_cost = running > 0 ? staging_.value() / running : 0;
    const std::uint64_t claimed = tasks_ - now.unclaimed;
    now.since_lease = claimed - std::min(claimed, ledgers_[*gpu].last_lease_end.load(relaxed));
  }
  for (unsigned each = 0; each < participants_.gpus; ++each) {
    if (ledgers_[each].failed.load(relaxed)) continue;
    const Pace pace = pace_of_gpu(each);
    if (gpu && each != *gpu) {
      if (pace.seconds > 0) now.other_gpus_rate += static_cast<double>(pace.done) / pace.seconds;
    } else {
      now.gpu = {now.gpu.done + pace.done, std::max(now.gpu.seconds, pace.seconds)};
      now.backlog += std::max(ledgers_[each].leased.load(relaxed), pace.done) - pace.done;
    }
  }
  return now;
}

Worklist& Dispatcher::list(Side side) {
  return side == Side::gpu && gpu_worklist_ ? *gpu_worklist_ : worklist_;
}

const Worklist& Dispatcher::list(Side side) const {
  return side == Side::gpu && gpu_worklist_ ? *gpu_worklist_ : worklist_;
}

double Dispatcher::elapsed() const { return in_seconds(Clock::now() - start_); }

}  // namespace yoke::detail

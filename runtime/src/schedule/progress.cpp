#include "schedule/progress.hpp"

#include <algorithm>

#include "base/seconds.hpp"

namespace yoke::detail {
namespace {
constexpr auto relaxed = std::memory_order_relaxed;
}

Progress::Progress(const Plan& plan, const Participants& participants, Clock::time_point start)
    : participants_(participants), tasks_(plan.tasks), start_(start), ledgers_(participants.gpus) {}

void Progress::cpu_finished(Range tasks) { cpu_done_.fetch_add(tasks.size(), relaxed); }

void Progress::gpu_leased(unsigned gpu, Range tasks) {
  GpuLedger& ledger = ledgers_[gpu];
  const std::scoped_lock lock(ledger.mutex);
  ledger.leases.push_back(tasks);
  if (participants_.is_resident(gpu, tasks)) return;
  if (ledger.leased.fetch_add(tasks.size(), relaxed) == 0) {
    ledger.first_lease_at.store(elapsed(), relaxed);
  }
  ledger.last_lease_end.store(tasks.end, relaxed);
}

void Progress::gpu_finished(unsigned gpu, Range tasks) {
  GpuLedger& ledger = ledgers_[gpu];
  if (participants_.is_resident(gpu, tasks)) {
    ledger.done_resident.fetch_add(tasks.size(), relaxed);
  } else {
    ledger.last_done_at.store(elapsed(), relaxed);
    ledger.done.fetch_add(tasks.size(), relaxed);
  }
}

void Progress::gpu_failed(unsigned gpu) { ledgers_[gpu].failed.store(true, relaxed); }

void Progress::worker_spent(Activity::Kind kind, Range tasks, double seconds) {
  if (!weighs_staging() || kind == Activity::Kind::wait) return;
  (kind == Activity::Kind::staging ? staging_ : running_)
      .add(seconds / static_cast<double>(tasks.size()));
}

TaskCounts Progress::counts() const {
  TaskCounts counts{.total = tasks_, .cpu = cpu_done_.load(relaxed)};
  for (unsigned gpu = 0; gpu < ledgers_.size(); ++gpu) counts.gpu += done_by(gpu);
  return counts;
}

std::uint64_t Progress::done_by(unsigned gpu) const {
  const GpuLedger& ledger = ledgers_[gpu];
  if (ledger.failed.load(relaxed)) return 0;
  return ledger.done.load(relaxed) + ledger.done_resident.load(relaxed);
}

bool Progress::has_leased(unsigned gpu) const {
  const std::scoped_lock lock(ledgers_[gpu].mutex);
  return !ledgers_[gpu].leases.empty();
}

std::vector<Range> Progress::lost_leases() const {
  std::vector<Range> lost;
  for (const GpuLedger& ledger : ledgers_) {
    const std::scoped_lock lock(ledger.mutex);
    if (ledger.failed.load(relaxed)) std::ranges::copy(ledger.leases, std::back_inserter(lost));
  }
  return lost;
}

Pace Progress::pace_of_gpu(unsigned gpu) const {
  const GpuLedger& ledger = ledgers_[gpu];
  if (ledger.failed.load(relaxed)) return {};
  return {ledger.done.load(relaxed),
          ledger.last_done_at.load(relaxed) - ledger.first_lease_at.load(relaxed)};
}

double Progress::cpu_seconds_for(std::uint64_t tasks) const {
  const auto done = static_cast<double>(cpu_done_.load(relaxed));
  // Workers tend to finish their first claims together, so each must have one in.
  if (done < participants_.workers) return 0;
  return static_cast<double>(tasks) * elapsed() / done;
}

Snapshot Progress::snapshot(std::optional<unsigned> gpu, std::uint64_t unclaimed) const {
  Snapshot now{.unclaimed = unclaimed, .cpu = {cpu_done_.load(relaxed), elapsed()}};
  if (gpu && weighs_staging()) {
    const double running = running_.value();
    now.staging_cost = running > 0 ? staging_.value() / running : 0;
    const std::uint64_t claimed = tasks_ - unclaimed;
    now.since_lease = claimed - std::min(claimed, ledgers_[*gpu].last_lease_end.load(relaxed));
  }
  for (unsigned each = 0; each < ledgers_.size(); ++each) {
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

double Progress::elapsed() const { return in_seconds(Clock::now() - start_); }

}  // namespace yoke::detail

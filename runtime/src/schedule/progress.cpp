#include "schedule/progress.hpp"

#include <algorithm>
#include <utility>

namespace yoke::detail {
namespace {
constexpr auto relaxed = std::memory_order_relaxed;
}

Progress::Progress(const Plan& plan, const Participants& participants,
                   std::function<double()> elapsed)
    : participants_(participants),
      tasks_(plan.tasks),
      elapsed_(std::move(elapsed)),
      ledgers_(participants.gpus) {}

void Progress::cpu_finished(Range tasks) { cpu_done_.fetch_add(tasks.size(), relaxed); }

void Progress::gpus_called() { called_at_.store(elapsed(), relaxed); }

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

void Progress::gpu_ended(unsigned gpu) { ledgers_[gpu].ended_at = elapsed(); }

void Progress::cpu_ended() { cpu_ended_at_ = elapsed(); }

void Progress::result_wanted() { wanted_at_ = elapsed(); }

void Progress::worker_spent(Activity::Kind kind, Range tasks, double seconds) {
  const auto count = static_cast<double>(tasks.size());
  if (kind == Activity::Kind::staging) staging_.add(seconds / count);
  if (kind == Activity::Kind::wait) waited_ += seconds;
  if (kind == Activity::Kind::work) running_.add((seconds - std::exchange(waited_, 0)) / count);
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

Snapshot Progress::snapshot(std::optional<unsigned> gpu, std::uint64_t unclaimed) const {
  Snapshot now{.unclaimed = unclaimed, .cpu = {cpu_done_.load(relaxed)}};
  const double called_at = called_at_.load(relaxed);
  if (called_at < 0) return now;
  now.cpu.seconds = elapsed();
  now.since_call = now.cpu.seconds - called_at;
  const bool staged = staging_.count() != 0;
  if (gpu || staged) now.cpu_task = running_.usual(participants_.known.cpu_task);
  // Leave staging out of the workers' pace. If the GPUs took no more, that time would go on tasks.
  if (staged && now.cpu_task > 0)
    now.cpu.seconds = static_cast<double>(now.cpu.done) * now.cpu_task / participants_.workers;
  if (gpu) {
    now.staging_task = staging_.usual();
    now.gpu_speed = participants_.speed_of(*gpu);
    const std::uint64_t claimed = tasks_ - unclaimed;
    now.since_lease = claimed - std::min(claimed, ledgers_[*gpu].last_lease_end.load(relaxed));
  }
  for (unsigned each = 0; each < ledgers_.size(); ++each) {
    if (ledgers_[each].failed.load(relaxed)) continue;
    const Pace pace = pace_of_gpu(each);
    if (gpu && each != *gpu) {
      const double known = participants_.known.gpu_task / participants_.speed_of(each);
      const double task = pace.done != 0 ? pace.seconds / static_cast<double>(pace.done) : known;
      if (task > 0) now.other_gpus_rate += 1 / task;
    } else {
      now.gpu = {now.gpu.done + pace.done, std::max(now.gpu.seconds, pace.seconds)};
      now.backlog += std::max(ledgers_[each].leased.load(relaxed), pace.done) - pace.done;
    }
  }
  return now;
}

Sample Progress::sample() const {
  Sample sample{.costs = {.cpu_task = running_.usual(), .staging_task = staging_.usual()}};
  double ended_at = cpu_ended_at_;
  double gpu_rate = 0;
  for (unsigned gpu = 0; gpu < ledgers_.size(); ++gpu) {
    const double gpu_end = ledgers_[gpu].ended_at;
    ended_at = std::max(ended_at, gpu_end);
    sample.used_gpus = sample.used_gpus || gpu_end > 0;
    const Pace pace = pace_of_gpu(gpu);
    if (pace.seconds <= 0 || participants_.resident_tasks() != 0) continue;
    gpu_rate += sample.gpu_speeds.emplace_back(static_cast<double>(pace.done) / pace.seconds);
    // A GPU's latency is its set-up before the first lease, and its hand-over after the last task.
    sample.costs.latency =
        ledgers_[gpu].first_lease_at.load(relaxed) - called_at_.load(relaxed) +
        std::max(0.0, gpu_end - std::max(cpu_ended_at_, ledgers_[gpu].last_done_at.load(relaxed)));
  }
  if (gpu_rate > 0) sample.costs.gpu_task = static_cast<double>(ledgers_.size()) / gpu_rate;
  if (sample.gpu_speeds.size() < std::max<std::size_t>(ledgers_.size(), 2))
    sample.gpu_speeds.clear();
  for (double& speed : sample.gpu_speeds) speed *= sample.costs.gpu_task;
  sample.seconds = elapsed() - std::max(0.0, wanted_at_ - ended_at);
  return sample;
}

}  // namespace yoke::detail

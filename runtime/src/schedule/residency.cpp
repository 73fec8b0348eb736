#include "schedule/residency.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

// Bytes a second. The first two stand in for a time that has not been measured, and are high, so
// that a side is not ruled out untried.
constexpr double host_memory_rate = 200e9;
constexpr double gpu_memory_rate = 3000e9;
constexpr double link_rate = 50e9;
constexpr double pinning_rate = 25e9;
constexpr double resident_launch_seconds = 15e-6;
/// The loser is measured again when that would cost this share of the time.
constexpr double share_for_trials = 0.02;
/// A disturbance only ever slows a run, so an estimate falls at once and rises by this at most.
constexpr double steepest_rise = 1.1;
constexpr std::size_t most_resident_kinds = 4096;

}  // namespace

bool ResidencyModel::prefers_cache(const Plan& plan, const MovingCosts& costs) {
  const std::scoped_lock lock(mutex_);
  if (records_.size() >= most_resident_kinds) records_.clear();
  const Record& record = records_[JobKind(plan, Memory::pinned)];
  const auto tasks = static_cast<double>(plan.tasks);
  const auto bytes = static_cast<double>(total_bytes(plan));
  const double to_host = costs.to_host / link_rate;
  const double to_cache = costs.to_cache / link_rate + costs.to_pin / pinning_rate;

  const double host_at_best = to_host + bytes / host_memory_rate;
  const double cache_at_best = to_cache + resident_launch_seconds + bytes / gpu_memory_rate;
  const double host = record.from_host > 0 ? to_host + record.from_host * tasks : host_at_best;
  const double cache = record.cached > 0 ? to_cache + record.cached * tasks : cache_at_best;

  const bool wins = cache < host;
  const bool loser_has_a_chance = wins ? host_at_best < cache : cache_at_best < host;
  const double trial = std::max(host, cache) + 2 * bytes / link_rate;
  const bool tries_loser = loser_has_a_chance && wins == record.last_cached &&
                           record.unchallenged * share_for_trials > trial;
  return wins != tries_loser;
}

void ResidencyModel::learn(const Plan& plan, bool cached, double seconds,
                           std::uint64_t moved_bytes) {
  const std::scoped_lock lock(mutex_);
  Record& record = records_[JobKind(plan, Memory::pinned)];
  record.unchallenged += seconds;
  if (std::exchange(record.last_cached, cached) != cached) record.unchallenged = 0;
  // A job's first run on the GPU also pins its Arrays and loads its kernels.
  if (cached && !std::exchange(record.kernels_loaded, true)) return;
  const double working =
      std::max(seconds - static_cast<double>(moved_bytes) / link_rate, seconds / 100);
  double& estimate = cached ? record.cached : record.from_host;
  const double sample = working / static_cast<double>(plan.tasks);
  estimate = estimate > 0 ? std::min(sample, estimate * steepest_rise) : sample;
}

}  // namespace yoke::detail

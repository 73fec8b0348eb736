// Counts what each side of a run has leased and finished, and how fast.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/recent_median.hpp"
#include "schedule/partitioner.hpp"
#include "yoke/observer.hpp"

namespace yoke::detail {

/// Any thread may call any member. The counters are relaxed: they steer claim sizes and show
/// progress, and order nothing. Their final values are read after the joins.
class Progress {
 public:
  Progress(const Plan& plan, const Participants& participants, Clock::time_point start);

  void cpu_finished(Range tasks);
  void gpu_leased(unsigned gpu, Range tasks);
  void gpu_finished(unsigned gpu, Range tasks);
  /// What it finished no longer counts.
  void gpu_failed(unsigned gpu);

  /// Whether it wants to hear how long workers take to run tasks and to stage them.
  [[nodiscard]] bool weighs_staging() const { return participants_.weighs_staging; }
  void worker_spent(Activity::Kind kind, Range tasks, double seconds);

  [[nodiscard]] TaskCounts counts() const;
  [[nodiscard]] std::uint64_t done_by(unsigned gpu) const;
  [[nodiscard]] bool has_leased(unsigned gpu) const;
  /// The leases of the GPUs that failed.
  [[nodiscard]] std::vector<Range> lost_leases() const;
  /// Over the tasks whose rows it does not keep, which are those that it competes for.
  [[nodiscard]] Pace pace_of_gpu(unsigned gpu) const;
  /// How long the CPU would take over `tasks`, at its pace so far; 0 if that is not known yet.
  [[nodiscard]] double cpu_seconds_for(std::uint64_t tasks) const;
  /// The run as `gpu` sees it, or else as a CPU worker does.
  [[nodiscard]] Snapshot snapshot(std::optional<unsigned> gpu, std::uint64_t unclaimed) const;

 private:
  struct GpuLedger {
    std::atomic<std::uint64_t> leased{0};
    std::atomic<std::uint64_t> done{0};
    std::atomic<std::uint64_t> done_resident{0};
    std::atomic<std::uint64_t> last_lease_end{0};
    std::atomic<double> first_lease_at{0};
    std::atomic<double> last_done_at{0};
    std::atomic<bool> failed{false};
    mutable std::mutex mutex;
    std::vector<Range> leases;
    CacheLineGap gap;
  };

  [[nodiscard]] double elapsed() const;

  const Participants& participants_;
  std::uint64_t tasks_;
  Clock::time_point start_;
  std::vector<GpuLedger> ledgers_;
  alignas(64) std::atomic<std::uint64_t> cpu_done_{0};
  // A worker's seconds for one task.
  alignas(64) RecentMedian running_;
  RecentMedian staging_;
};

}  // namespace yoke::detail

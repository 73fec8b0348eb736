// Counts what each side of a run has leased and finished, and how fast.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "base/estimate.hpp"
#include "schedule/cost_model.hpp"
#include "schedule/partitioner.hpp"
#include "yoke/observer.hpp"

namespace yoke::detail {

/// Any thread may call any member, except where one says otherwise. The counters are relaxed: they
/// steer claim sizes and show progress, and order nothing. Their final values are read after the
/// joins.
class Progress {
 public:
  /// `elapsed` gives the seconds since the run began.
  Progress(const Plan& plan, const Participants& participants, std::function<double()> elapsed);

  [[nodiscard]] double elapsed() const { return elapsed_(); }

  void cpu_finished(Range tasks);
  void gpus_called();
  void gpu_leased(unsigned gpu, Range tasks);
  void gpu_finished(unsigned gpu, Range tasks);
  /// What it finished no longer counts.
  void gpu_failed(unsigned gpu);
  void gpu_ended(unsigned gpu);
  void cpu_ended();
  /// The caller has asked for the result, perhaps long after the sides ended.
  void result_wanted();

  /// Whether it wants to hear how long an activity takes. Work is timed on the first worker alone.
  /// Staging is timed on all, since the first may never get to stage a lease.
  [[nodiscard]] bool times(Activity::Kind kind, Lane lane) const {
    return participants_.policy == Policy::automatic && lane.side == Side::cpu &&
           (lane.index == 0 || kind == Activity::Kind::staging);
  }
  void worker_spent(Activity::Kind kind, Range tasks, double seconds);

  [[nodiscard]] TaskCounts counts() const;
  [[nodiscard]] std::uint64_t done_by(unsigned gpu) const;
  [[nodiscard]] bool has_leased(unsigned gpu) const;
  /// The leases of the GPUs that failed.
  [[nodiscard]] std::vector<Range> lost_leases() const;
  /// A worker's seconds for one task; 0 if that is not known yet.
  [[nodiscard]] double cpu_task() const { return running_.usual(); }
  /// The run as `gpu` sees it, or else as a CPU worker does.
  [[nodiscard]] Snapshot snapshot(std::optional<unsigned> gpu, std::uint64_t unclaimed) const;

  // After the joins. Times are since the run began, and 0 for a side that took no part.
  [[nodiscard]] double cpu_ended_at() const { return cpu_ended_at_; }
  [[nodiscard]] double gpu_ended_at(unsigned gpu) const { return ledgers_[gpu].ended_at; }
  /// What the run has cost, without any time for which its result lay waiting.
  [[nodiscard]] Sample sample() const;

 private:
  struct GpuLedger {
    std::atomic<std::uint64_t> leased{0};
    std::atomic<std::uint64_t> done{0};
    std::atomic<std::uint64_t> done_resident{0};
    std::atomic<std::uint64_t> last_lease_end{0};
    std::atomic<double> first_lease_at{0};
    std::atomic<double> last_done_at{0};
    double ended_at = 0;
    std::atomic<bool> failed{false};
    mutable std::mutex mutex;
    std::vector<Range> leases;
    CacheLineGap gap;
  };

  /// Over the tasks whose rows it does not keep, which are those that it competes for.
  [[nodiscard]] Pace pace_of_gpu(unsigned gpu) const;

  const Participants& participants_;
  std::uint64_t tasks_;
  std::function<double()> elapsed_;
  std::atomic<double> called_at_{-1};
  double cpu_ended_at_ = 0;
  double wanted_at_ = 0;
  std::vector<GpuLedger> ledgers_;
  [[maybe_unused]] CacheLineGap before_{};
  std::atomic<std::uint64_t> cpu_done_{0};
  [[maybe_unused]] CacheLineGap after_{};
  double waited_ = 0;  ///< On flags, in the claim that is being timed.
  // A worker's seconds for one task.
  Estimate running_;
  Estimate staging_;
  [[maybe_unused]] CacheLineGap end_{};
};

}  // namespace yoke::detail

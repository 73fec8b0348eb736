// Joins the worklist to the partitioner: serves claims, and keeps count of what has come back.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/recent_median.hpp"
#include "schedule/partitioner.hpp"
#include "schedule/worklist.hpp"
#include "yoke/observer.hpp"

namespace yoke::detail {

/// Any thread may call any member, except where one says otherwise.
class Dispatcher {
 public:
  Dispatcher(const Plan& plan, const Participants& participants, Clock::time_point start);

  // An empty range means "not now", unless the side is exhausted.
  Range claim_for_cpu();
  Range claim_for_gpu(unsigned gpu, std::uint64_t largest);
  [[nodiscard]] bool exhausted(Side side) const;

  void cpu_finished(Range tasks);
  void gpu_finished(unsigned gpu, Range tasks);

  /// Whether it wants to hear how long workers take to run tasks and to stage them.
  [[nodiscard]] bool weighs_staging() const { return participants_.weighs_staging; }
  void worker_spent(Activity::Kind kind, Range tasks, double seconds);

  /// The GPU has set up its body and is about to claim.
  void gpu_ready();
  /// The GPU will claim no more. If it failed, what it finished no longer counts.
  void gpu_left(unsigned gpu, bool failed);
  [[nodiscard]] bool has_leased(unsigned gpu) const;

  /// Offers the CPU every task that failed GPUs had, and any that nobody has claimed.
  /// Call it once both sides have ended.
  void reopen_for_cpu();

  [[nodiscard]] TaskCounts progress() const;
  [[nodiscard]] bool untouched() const;
  [[nodiscard]] Pace pace_of_gpu(unsigned gpu) const;
  /// How much longer the CPU would take alone, at its pace so far.
  [[nodiscard]] double cpu_seconds_left() const;

 private:
  // The counters are relaxed: they steer claim sizes and show progress, and order nothing. Their
  // final values are read after the joins.
  struct alignas(64) GpuLedger {
    std::atomic<std::uint64_t> leased{0};
    std::atomic<std::uint64_t> done{0};
    std::atomic<std::uint64_t> last_lease_end{0};
    std::atomic<double> first_lease_at{0};
    std::atomic<double> last_done_at{0};
    std::atomic<bool> failed{false};
    std::mutex mutex;
    std::vector<Range> leases;
  };

  Range deal(Side side, std::uint64_t size);
  [[nodiscard]] Worklist& list(Side side);
  [[nodiscard]] const Worklist& list(Side side) const;
  [[nodiscard]] double elapsed() const;
  [[nodiscard]] Snapshot snapshot(std::optional<unsigned> gpu) const;

  Participants participants_;
  std::uint64_t tasks_;
  Clock::time_point start_;
  Partitioner partitioner_;
  Worklist worklist_;
  std::optional<Worklist> gpu_worklist_;  ///< Under a static split.
  std::vector<GpuLedger> ledgers_;
  alignas(64) std::atomic<std::uint64_t> cpu_done_{0};
  // A worker's seconds for one task.
  alignas(64) RecentMedian running_;
  RecentMedian staging_;

  // Under Policy::dynamic, neither side gets a second claim until the other has had its first.
  alignas(64) std::atomic<bool> opening_;
  std::mutex opening_mutex_;
  std::array<bool, 2> served_{};
  // A static in-place run cannot do without its GPU, so the CPU leaves the buffer alone until the
  // GPU is known to be ready.
  std::atomic<bool> cpu_held_;

  std::vector<Range> redo_;
  std::atomic<std::size_t> next_redo_{0};
};

}  // namespace yoke::detail

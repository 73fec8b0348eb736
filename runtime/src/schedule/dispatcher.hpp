// Serves claims: asks the partitioner how many tasks, and takes them from the worklist.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "base/gpu_hold.hpp"
#include "schedule/partitioner.hpp"
#include "schedule/progress.hpp"
#include "schedule/worklist.hpp"

namespace yoke::detail {

/// The most tasks in a lease. 0 asks for none of that kind.
struct LeaseLimits {
  std::uint64_t moved = 0;
  std::uint64_t resident = 0;  ///< Where the GPU keeps the rows.
};

/// Any thread may call any member, except where one says otherwise.
class Dispatcher {
 public:
  /// The GPUs get nothing more once `hold` has been given up.
  Dispatcher(const Plan& plan, const Participants& participants, Progress& progress,
             const GpuHold* hold = nullptr);

  // An empty range means "not now", unless the side is exhausted.
  Range claim_for_cpu();
  Range claim_for_gpu(unsigned gpu, LeaseLimits limits);
  [[nodiscard]] bool cpu_exhausted() const;
  [[nodiscard]] bool gpu_exhausted(unsigned gpu) const;
  [[nodiscard]] const Worklist& worklist() const { return worklist_; }

  /// The GPU has set up its body and is about to claim.
  void gpu_ready();
  /// A GPU will claim no more, or not soon, so the CPU need not wait for its first claim.
  void stop_waiting_for_gpus();

  /// Offers the CPU every task that failed GPUs had, and any that nobody has claimed.
  /// Call it once both sides have ended.
  void reopen_for_cpu(unsigned workers);

 private:
  template <class Take>
  Range deal(Side side, Take take);
  [[nodiscard]] Snapshot snapshot(std::optional<unsigned> gpu, std::uint64_t unclaimed) const;

  Policy policy_;
  const Plan& plan_;
  Progress& progress_;
  const GpuHold* hold_;
  Partitioner partitioner_;
  Worklist worklist_;

  // Under Policy::dynamic, neither side gets a second claim until the other has had its first.
  [[maybe_unused]] CacheLineGap gap_{};
  std::atomic<bool> opening_;
  std::mutex opening_mutex_;
  std::array<bool, 2> served_{};
  // A static in-place run cannot do without its GPU, so the CPU leaves the buffer alone until the
  // GPU is known to be ready.
  std::atomic<bool> cpu_held_;
};

}  // namespace yoke::detail

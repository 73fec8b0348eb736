// The default launch style, route, grid and lease size for a job.
#pragma once

#include <algorithm>
#include <cstdint>

#include "run/channel.hpp"
#include "run/run_state.hpp"
#include "transfer/placement.hpp"

namespace yoke::detail {

/// Below this, a job is over too soon to repay a second thread, or a copy before each kernel.
inline constexpr std::uint64_t long_job_bytes = 32 << 20;

/// Whether a per-lease launch has the copy engine bring its input over first. That gets more of
/// the link than a kernel's own reads do, above all while the CPU keeps host memory busy.
inline bool copies_input(const Plan& plan, const Placement& placement) {
  return placement.memory == Memory::pinned && !plan.in_place && plan.input.size >= long_job_bytes;
}

/// A resident kernel pays once for its start and for its blocks' begin() and end(), but needs a
/// second thread and talks across the link for each task.
inline Launch choose_launch(const Plan& plan, const RunOptions& options,
                            const Placement& placement) {
  if (options.launch != Launch::automatic) return options.launch;
  if (placement.memory == Memory::device || plan.per_lease_only || copies_input(plan, placement)) {
    return Launch::per_lease;
  }
  return plan.in_place || total_bytes(plan) >= long_job_bytes ? Launch::resident
                                                              : Launch::per_lease;
}

/// Data on the GPU needs every block that fits. A few blocks fill the link; more only stand idle
/// when the input is staged, and in place each holds a tile that CPU workers may have to wait for.
inline unsigned default_blocks(const Plan& plan, const Placement& placement,
                               unsigned multiprocessors, unsigned resident_blocks) {
  if (placement.memory == Memory::device) return resident_blocks;
  return std::min(resident_blocks, plan.in_place || placement.staged ? 32 : 2 * multiprocessors);
}

/// A larger lease spreads its launch over more work. A smaller one keeps the sides' ends closer,
/// and in place it stalls the CPU for less time.
inline std::uint64_t largest_launched_lease(const Plan& plan, const Placement& placement) {
  if (plan.max_lease != 0) return std::min(plan.max_lease, plan.tasks);
  if (plan.costly_claims && !placement.staged) return plan.tasks;
  if (plan.task_bytes == 0) return std::min<std::uint64_t>(1024, plan.tasks);
  std::uint64_t bytes = plan.in_place ? 4 << 20 : 32 << 20;
  if (placement.memory == Memory::device) bytes = std::uint64_t{16} << 30;
  if (placement.staged) bytes = 1 << 20;
  return std::min(tasks_in(bytes, plan), plan.tasks);
}

/// Orders cost next to nothing, so a resident kernel's leases need only keep its blocks busy.
inline std::uint64_t largest_resident_lease(const Plan& plan, const Placement& placement,
                                            unsigned blocks) {
  std::uint64_t tasks =
      std::max<std::uint64_t>(blocks, plan.in_place ? 0 : tasks_in(4 << 20, plan));
  if (plan.max_lease != 0 || placement.staged) tasks = largest_launched_lease(plan, placement);
  return std::min(tasks, ResidentChannel::max_lease);
}

/// The leases that a resident kernel holds at once.
inline std::size_t resident_window(const Plan& plan) { return plan.in_place ? 2 : 3; }

// A feeder naps while its GPU has several naps' worth of work in hand. A longer nap leaves more of
// its core to a worker, but needs a longer queue.
inline constexpr std::chrono::microseconds feeder_nap{100};
inline constexpr std::uint64_t bytes_to_nap_on = 24 << 20;

/// Whether the feeder will nap through most of the run, and so needs no core of its own.
inline bool feeder_mostly_naps(const Plan& plan, const RunOptions& options,
                               const Placement& placement) {
  return copies_input(plan, placement) && options.launch != Launch::resident &&
         plan.input.size >= 16 * bytes_to_nap_on;
}

}  // namespace yoke::detail

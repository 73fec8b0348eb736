// The default launch style, grid and lease size for a job.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/run_state.hpp"
#include "gpu/channel.hpp"
#include "memory/placement.hpp"

namespace yoke::detail {

/// A resident kernel pays once for its start and for its blocks' begin() and end(), but needs a
/// second thread and talks across the link for each task.
inline Launch choose_launch(const Plan& plan, const RunOptions& options, Memory memory) {
  if (options.launch != Launch::automatic) return options.launch;
  if (memory == Memory::device || plan.per_lease_only) return Launch::per_lease;
  return plan.in_place || total_bytes(plan) >= 32 << 20 ? Launch::resident : Launch::per_lease;
}

/// Data on the GPU needs every block that fits. A few blocks fill the link, and in place each
/// further one holds a tile that CPU workers may have to wait for.
inline unsigned default_blocks(const Plan& plan, Memory memory, unsigned multiprocessors,
                               unsigned resident_blocks) {
  if (memory == Memory::device) return resident_blocks;
  return std::min(resident_blocks, plan.in_place ? 32 : 2 * multiprocessors);
}

/// A larger lease spreads its launch over more work. A smaller one keeps the sides' ends closer,
/// and in place it stalls the CPU for less time.
inline std::uint64_t largest_launched_lease(const Plan& plan, const Placement& placement) {
  if (plan.max_lease != 0) return std::min(plan.max_lease, plan.tasks);
  if (plan.costly_claims && !placement.staged) return plan.tasks;
  if (plan.task_bytes == 0) return std::min<std::uint64_t>(1024, plan.tasks);
  std::uint64_t bytes = plan.in_place ? 4 << 20 : 16 << 20;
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

}  // namespace yoke::detail

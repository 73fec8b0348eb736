#include "run/tuning.hpp"

#include <algorithm>

#include "run/channel.hpp"
#include "transfer/transfers.hpp"

namespace yoke::detail {
namespace {

/// Below this, a job is over too soon to repay a second thread.
constexpr std::uint64_t long_job_bytes = 32 << 20;

// A larger lease spreads its launch over more work. A smaller one keeps the sides' ends closer, and
// in place it stalls the CPU for less time.
constexpr std::uint64_t staged_lease_bytes = 1 << 20;
constexpr std::uint64_t in_place_lease_bytes = 4 << 20;
constexpr std::uint64_t host_lease_bytes = 32 << 20;
constexpr std::uint64_t device_lease_bytes = std::uint64_t{16} << 30;
/// Short enough not to hold up the kernels of the leases that stream beside it.
constexpr std::uint64_t resident_lease_bytes = 1 << 30;
/// A lease's copies overlap only other leases' work, so a job needs several, of some least size.
constexpr std::uint64_t fewest_copied_leases = 8;
constexpr std::uint64_t least_copied_lease_bytes = 2 << 20;

bool is_copied(const Operand& operand, const Plan& plan, const Placement& placement) {
  return usual_route(operand, plan, placement, Launch::per_lease) == Route::copied;
}

/// What goes by the copy engine a lease at a time, in the busier direction.
std::uint64_t copied_bytes(const JobData& data, const Placement& placement, bool resident) {
  LinkBytes bytes;
  for (const Operand& operand : data.operands()) {
    if (operand.whole() || (resident && operand.array() != nullptr)) continue;
    if (!is_copied(operand, data.plan(), placement)) continue;
    const std::uint64_t size = operand.bytes_of({0, data.plan().tasks}).size();
    bytes.to_gpu += operand.needs_old_rows() ? size : 0;
    bytes.from_gpu += operand.writes() ? size : 0;
  }
  return std::max(bytes.to_gpu, bytes.from_gpu);
}

std::uint64_t largest_lease(const JobData& data, const Placement& placement, bool resident,
                            bool streams) {
  const Plan& plan = data.plan();
  if (plan.max_lease != 0) return plan.max_lease;
  if (placement.staged.any())
    return data.tasks_in(placement.copies_slots ? least_copied_lease_bytes : staged_lease_bytes,
                         placement.staged);
  if (plan.costly_claims) return plan.tasks;
  const std::uint64_t copied = plan.uses.empty() ? 0 : copied_bytes(data, placement, resident);
  if (copied != 0) {
    const std::uint64_t bytes =
        std::clamp(copied / fewest_copied_leases, least_copied_lease_bytes, host_lease_bytes);
    return std::max<std::uint64_t>(1, bytes / task_count(copied, plan.tasks));
  }
  if (plan.task_bytes == 0) return 1024;
  if (placement.memory == Memory::device || (resident && !streams))
    return tasks_in(device_lease_bytes, plan);
  if (resident) return tasks_in(resident_lease_bytes, plan);
  return tasks_in(plan.in_place ? in_place_lease_bytes : host_lease_bytes, plan);
}

}  // namespace

// A persistent kernel pays once for its start and for its blocks' begin() and end(), but needs a
// second thread, talks across the link for each task, and can have nothing copied for it.
Launch choose_launch(const JobData& data, const RunOptions& options, const Placement& placement,
                     const GpuInfo& gpu) {
  const Plan& plan = data.plan();
  if (options.launch != Launch::automatic) return options.launch;
  if (gpu.watchdog) return Launch::per_lease;
  const auto copied = [&](const Operand& operand) { return is_copied(operand, plan, placement); };
  if (placement.memory == Memory::device || plan.per_lease_only || data.cacheable() ||
      placement.copies_slots ||
      (placement.staged.none() && std::ranges::any_of(data.operands(), copied))) {
    return Launch::per_lease;
  }
  return plan.in_place || total_bytes(plan) >= long_job_bytes ? Launch::resident
                                                              : Launch::per_lease;
}

// Data on the GPU needs every block that fits. A few blocks fill the link; more only stand idle
// when the input is staged, and in place each holds a tile that CPU workers may have to wait for.
unsigned useful_blocks(const JobData& data, const Placement& placement, unsigned multiprocessors) {
  if (placement.memory == Memory::device || data.cacheable()) return max_blocks;
  const bool reads_slots = placement.staged.any() && !placement.copies_slots;
  return data.plan().in_place || reads_slots ? 32 : 2 * multiprocessors;
}

LeaseLimits launched_lease_limits(const JobData& data, const Placement& placement, bool streams) {
  const auto limit = [&](bool resident) {
    return std::min(largest_lease(data, placement, resident, streams), data.plan().tasks);
  };
  return {.moved = limit(false), .resident = data.cacheable() ? limit(true) : 0};
}

// Orders cost next to nothing, so a persistent kernel's leases need only keep its blocks busy.
LeaseLimits ordered_lease_limits(const JobData& data, const Placement& placement, unsigned blocks) {
  const Plan& plan = data.plan();
  std::uint64_t tasks =
      std::max<std::uint64_t>(blocks, plan.in_place ? 0 : tasks_in(4 << 20, plan));
  if (plan.max_lease != 0 || placement.staged.any())
    tasks = launched_lease_limits(data, placement).moved;
  return {.moved = std::min(tasks, PersistentChannel::max_lease)};
}

}  // namespace yoke::detail

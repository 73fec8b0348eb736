// The default launch style, grid and lease size for a job.
#pragma once

#include <chrono>
#include <cstdint>

#include "schedule/dispatcher.hpp"
#include "transfer/job_data.hpp"
#include "transfer/placement.hpp"

namespace yoke::detail {

Launch choose_launch(const JobData& data, const RunOptions& options, const Placement& placement,
                     const GpuInfo& gpu);
unsigned useful_blocks(const JobData& data, const Placement& placement, unsigned multiprocessors);

/// `streams` says that some of the GPU's tasks may not be resident.
LeaseLimits launched_lease_limits(const JobData& data, const Placement& placement,
                                  bool streams = true);
LeaseLimits ordered_lease_limits(const JobData& data, const Placement& placement, unsigned blocks);

/// The leases that a persistent kernel holds at once.
inline std::size_t ordered_window(const Plan& plan) { return plan.in_place ? 2 : 3; }

// A feeder naps while its GPU has several naps' worth of work in hand. A longer nap leaves more of
// its core to a worker, but needs a longer queue.
inline constexpr std::chrono::microseconds feeder_nap{100};
inline constexpr std::uint64_t bytes_to_nap_on = 24 << 20;

/// Whether the feeder will nap through most of the run, and so needs no core of its own.
inline bool feeder_mostly_naps(const Plan& plan, const RunOptions& options,
                               const Placement& placement) {
  return placement.memory == Memory::pinned && !plan.in_place && plan.uses.empty() &&
         options.launch != Launch::resident && plan.input.size >= 16 * bytes_to_nap_on;
}

}  // namespace yoke::detail

// Decides who takes part in a run.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "device/gpu_set.hpp"
#include "run/support.hpp"
#include "schedule/advisor.hpp"
#include "schedule/residency.hpp"
#include "transfer/array_cache.hpp"
#include "transfer/job_data.hpp"
#include "transfer/placement.hpp"

namespace yoke::detail {

struct Admission {
  Needs needs;
  /// Why the run cannot be made; or nothing.
  std::string obstacle{};
  /// If it needs a GPU, those that it can use.
  std::vector<Gpu*> gpus{};
};

struct RunSetup {
  Placement placement;
  Participants participants{};
  std::vector<Gpu*> gpus{};
  bool cpu_can_take_over = false;
  std::optional<Standby> standby{};
  /// If set, the advisor chose these sides and wants to know how they did.
  std::optional<Sides> advised{};
  /// If set, so does the residency model, and these are the costs that it was told.
  std::optional<MovingCosts> moving_costs{};
  /// What was written back to make room for the run's Arrays.
  std::vector<Transfer> evictions{};
};

class Planner {
 public:
  Planner(const RuntimeOptions& options, GpuSet& gpus, ArrayCache& arrays)
      : options_(options), gpus_(gpus), arrays_(arrays) {}

  Admission admit(const AnyWorkload& job, const Plan& plan, const RunOptions& options);
  /// Throws Unsupported if there is an obstacle.
  RunSetup arrange(const AnyWorkload& job, const JobData& data, const RunOptions& options);
  void learn(const Plan& plan, const RunSetup& setup, const Outcome& outcome, LinkBytes link);

 private:
  std::vector<Gpu*> gpus_for(const Plan& plan, const Needs& needs);
  void reserve_rows(const JobData& data, RunSetup& setup);
  void arrange_automatically(const JobData& data, RunSetup& setup);
  void arrange_from_host_memory(const Plan& plan, std::uint64_t unpinned_bytes, RunSetup& setup);
  [[nodiscard]] unsigned workers_for(const JobData& data, const RunOptions& options,
                                     const RunSetup& setup) const;

  const RuntimeOptions& options_;
  GpuSet& gpus_;
  ArrayCache& arrays_;
  Advisor advisor_;
  ResidencyModel residency_;
  /// The time that automatic runs have spent on the CPU for want of a started GPU.
  std::atomic<double> cold_seconds_{0};
};

}  // namespace yoke::detail

// Decides who takes part in a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/gpu_set.hpp"
#include "run/support.hpp"
#include "schedule/cost_model.hpp"
#include "schedule/partitioner.hpp"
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
  /// The workers that go on once GPUs on call have been called, which need cores too.
  unsigned workers_beside_gpus = 0;
  Decision decision{};
  /// If set, the cost model chose, and wants to know how the run went.
  std::optional<Advice> advice{};
  /// What was written back to make room for the run's Arrays.
  std::vector<Transfer> evictions{};
};

/// Adds what a GPU would have to pin and to move for those bytes of an Array.
void count_array(ArrayState& array, Range bytes, bool needs_old_rows, Prospect& job);

class Planner {
 public:
  Planner(const RuntimeOptions& options, GpuSet& gpus, ArrayCache& arrays)
      : options_(options), gpus_(gpus), arrays_(arrays) {}

  Admission admit(const AnyWorkload& job, const Plan& plan, std::span<const Operand> operands,
                  const RunOptions& options);
  /// Throws Unsupported if there is an obstacle. Only Policy::automatic heeds `favoured`.
  RunSetup arrange(const AnyWorkload& job, const JobData& data, const RunOptions& options,
                   std::optional<Side> favoured);
  [[nodiscard]] CostModel& model() { return model_; }
  [[nodiscard]] unsigned most_workers(const Plan& plan) const;
  /// Whether the workload has a body for this runtime's kind of GPU.
  [[nodiscard]] bool suits_gpus(const AnyWorkload& job) const {
    return job.has_gpu_body(!options_.devices.emulated_gpus.empty());
  }

 private:
  std::vector<Gpu*> gpus_for(const Plan& plan, std::span<const Operand> operands,
                             const Needs& needs);
  void reserve_rows(const JobData& data, RunSetup& setup);
  void arrange_automatically(const JobData& data, std::optional<Side> favoured, RunSetup& setup);
  void count_workers(const JobData& data, const RunOptions& options, RunSetup& setup) const;

  const RuntimeOptions& options_;
  GpuSet& gpus_;
  ArrayCache& arrays_;
  CostModel model_;
};

}  // namespace yoke::detail

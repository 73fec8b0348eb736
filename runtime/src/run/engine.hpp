// What lies behind a Runtime, and how it decides who takes part in a run.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cpu/pool.hpp"
#include "device/gpu.hpp"
#include "run/support.hpp"
#include "schedule/advisor.hpp"
#include "transfer/placement.hpp"
#include "yoke/runtime.hpp"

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
  /// If set, the advisor chose this choice and wants to know how it did.
  std::optional<Sides> advised{};
};

class Engine {
 public:
  explicit Engine(RuntimeOptions options);
  static Engine& of(Runtime& runtime) { return *runtime.engine_; }

  /// Starts the GPUs and waits for them.
  std::vector<Gpu*> working_gpus();
  std::string why_no_gpu();

  Admission admit(const AnyWorkload& job, const Plan& plan, const RunOptions& options);
  /// Throws Unsupported if there is an obstacle.
  RunSetup arrange(const AnyWorkload& job, const Plan& plan, const RunOptions& options);
  void learn(const Plan& plan, const RunSetup& setup, const Outcome& outcome);

  [[nodiscard]] const RuntimeOptions& options() const { return options_; }
  [[nodiscard]] unsigned gpu_count() const { return static_cast<unsigned>(gpus_.size()); }
  CpuPool& pool() { return *pool_; }
  ScratchPool& scratch() { return scratch_; }

 private:
  std::vector<Gpu*> gpus_for(const Plan& plan, const Needs& needs);
  PinTable* pins();
  void arrange_automatically(const Plan& plan, RunSetup& setup);
  [[nodiscard]] unsigned workers_for(const Plan& plan, const RunOptions& options,
                                     const RunSetup& setup) const;

  RuntimeOptions options_;
  std::unique_ptr<CpuPool> pool_;
  Advisor advisor_;
  ScratchPool scratch_;
  std::deque<Gpu> gpus_;
  /// The time that automatic runs have spent on the CPU for want of a started GPU.
  std::atomic<double> cold_seconds_{0};
  std::atomic<bool> warned_of_no_gpu_{false};
};

}  // namespace yoke::detail

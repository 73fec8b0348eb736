// Runs workloads on the CPU and the GPU at once.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "yoke/gpu.hpp"
#include "yoke/options.hpp"
#include "yoke/report.hpp"
#include "yoke/workload.hpp"

namespace yoke {

namespace detail {
class Engine;
class Running;
}  // namespace detail

/// A run in flight, for those who place the synchronization themselves. Use it from one thread at
/// a time. The calls go in any order and may be repeated; the result exists only after finish().
/// Dropping an unfinished handle finishes the run, and logs any failure instead of throwing it.
class Run {
 public:
  Run(Run&& other) noexcept;
  Run& operator=(Run&& other) noexcept;
  ~Run();

  /// Returns when the CPU workers have joined. The GPU may still be running.
  void wait_cpu();
  /// Returns when every GPU has drained. The CPU workers may still be running.
  void wait_gpu();
  /// Waits for both, merges the partial results, and throws if the run failed.
  Report finish();

  /// The tasks that each side has finished so far. It does not block.
  [[nodiscard]] TaskCounts progress() const;

 private:
  friend class Runtime;
  explicit Run(std::unique_ptr<detail::Running> execution);
  [[nodiscard]] detail::Running& execution() const;

  std::unique_ptr<detail::Running> execution_;
};

/// The answer of Runtime::supports.
struct Support {
  std::string obstacle{};  ///< Why the run cannot be made; empty if it can.
  explicit operator bool() const { return obstacle.empty(); }
};

/// Owns the CPU workers, the GPUs' feeders and the rates learned so far, so keep one for long.
/// CUDA starts only when something needs it. Any thread may call any member at any time;
/// runs that overlap share the CPU and take turns on a GPU.
class Runtime {
 public:
  explicit Runtime(RuntimeOptions options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// Runs every task once, and returns when both sides have ended and their results are merged.
  /// Whatever it throws, no thread or kernel is still at work.
  Report run(const WorkloadRef& workload, const RunOptions& options = {});

  /// Starts both sides and returns at once. The handle may outlive the runtime.
  [[nodiscard]] Run launch(const WorkloadRef& workload, const RunOptions& options = {});

  /// Whether the combination exists. Where it does not, run and launch throw Unsupported with the
  /// same words. Like them, it throws InvalidArgument for a plan or an option that is malformed.
  [[nodiscard]] Support supports(const WorkloadRef& workload, const RunOptions& options = {});

  /// The GPUs that work. Starts them and waits, so it also serves to warm the runtime up.
  std::vector<GpuInfo> gpus();
  /// Why gpus() is empty; or nothing, if it is not.
  std::string why_no_gpu();

  [[nodiscard]] unsigned threads() const;
  [[nodiscard]] const std::shared_ptr<spdlog::logger>& logger() const;

 private:
  friend class detail::Engine;
  std::shared_ptr<detail::Engine> engine_;
};

}  // namespace yoke

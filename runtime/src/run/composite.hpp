// A run that is made of other runs, its parts. Its caller and its observers see one run.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/gpu_hold.hpp"
#include "run/running.hpp"

namespace yoke::detail {

class CompositeRun;

/// Its plan has a name and no tasks.
class Composite : public AnyWorkload {
 public:
  /// Runs the parts, and returns once none is left at work.
  virtual void conduct(CompositeRun& run) = 0;

  [[nodiscard]] bool has_cpu_body() const final { return true; }
  void before_run() final {}
  std::unique_ptr<CpuBody> cpu_body(Side /*side*/) final { refuse_as_part(); }
  GpuBody gpu_body(GpuContext& /*gpu*/) final { refuse_as_part(); }
  [[noreturn]] void refuse_as_part() const {
    throw Unsupported(plan().name + " is made of several runs, so it cannot be a part of another");
  }

 private:
  friend class CompositeRun;
  std::atomic<bool> running_{false};
};

class CompositeRun final : public Running {
 public:
  CompositeRun(std::shared_ptr<Engine> engine, std::shared_ptr<Composite> job, RunOptions options);
  ~CompositeRun() override;

  Report run() override;
  void launch() override;
  void wait_cpu() override { wait_for(Side::cpu, SyncPoint::after_cpu_join); }
  void wait_gpu() override { wait_for(Side::gpu, SyncPoint::after_gpu_sync); }
  Report finish() override;
  /// Of the parts that have ended.
  [[nodiscard]] TaskCounts progress() const override;

  // A chain calls open(), runs its parts as the program goes, and calls conduct() and finish().
  void open();
  void conduct();

  // The rest is for Composite::conduct, on any thread.

  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return engine_; }
  /// The run's, or the one side that its share or its data leaves it.
  [[nodiscard]] Policy policy() const { return policy_; }
  /// Whether a part could run on a GPU alone. It waits for the GPUs to start.
  [[nodiscard]] bool can_have_gpu() const;

  [[nodiscard]] bool may_do_without_gpu() const {
    return policy_ == Policy::automatic || policy_ == Policy::dynamic;
  }
  [[nodiscard]] const RunOptions& options() const { return options_; }

  /// Under that policy, and otherwise with the run's options. Throws once the run has stopped.
  Report run_part(const std::shared_ptr<AnyWorkload>& part, Policy policy,
                  std::optional<Side> favoured = std::nullopt);
  /// Of data that no part declares.
  void transferred(const Transfer& transfer);
  /// In a way that no part has reported.
  void gpu_failed(unsigned index, const std::string& why);
  /// No part is using that side, and none will.
  void end_side(Side side);

  /// Calls `action`. If it throws, the run fails and the parts in flight are cancelled.
  void attempt(const std::function<void()>& action) noexcept;
  [[nodiscard]] bool stopped() { return stop_signal_.raised(); }
  /// What finish() will throw, if anything so far.
  [[nodiscard]] std::exception_ptr failure();
  /// A thread that works for this run.
  std::thread start_helper(std::function<void()> work);

 private:
  class Relay;

  void begin();
  void wait_for(Side side, SyncPoint point);
  void add(const Report& part, Clock::time_point began);
  void add(const GpuReport& gpu);

  std::shared_ptr<Composite> job_;
  Plan plan_;
  std::vector<Operand> operands_;
  Policy policy_;
  std::shared_ptr<GpuHold> hold_ = GpuHold::current();
  std::stop_source stop_parts_;
  std::stop_callback<std::function<void()>> pass_stop_on_;
  std::atomic<std::uint64_t> tasks_begun_{0};
  /// Parts that overlap use the same lanes, the CPU's first and then the GPUs'.
  std::vector<std::mutex> lanes_;
  std::thread conductor_;  ///< Stands in for the caller after launch().

  mutable std::mutex mutex_;  ///< Guards all below.
  std::condition_variable side_ended_;
  Report total_;
  std::exception_ptr data_lost_;  ///< The caller must hear of it, whatever stopped the run first.
  std::array<bool, 2> ending_{};
  std::array<bool, 2> ended_{};
};

}  // namespace yoke::detail

// One GPU's part in a run: sets the job up there, runs the lease loop, and deals with a failure.
#pragma once

#include <atomic>
#include <memory>

#include "run/lease_loop.hpp"

namespace yoke::detail {

class Feeder {
 public:
  /// `number` is its place among the GPUs of this run.
  Feeder(const RunState& run, Gpu& gpu, unsigned number);
  ~Feeder() { leave_queue(); }

  /// Returns at once. The GPU joins when it has started and is free.
  void start();
  /// The same, but does the feeding on this thread if the GPU is free now.
  void start_here();
  /// Returns when the GPU has drained, or is no longer needed and has not begun.
  void wait();

  /// For CPU workers. See LeaseLoop::stage.
  bool stage(Lane worker) { return leases_.stage(worker); }
  [[nodiscard]] bool wants_leases() {
    withdraw_if_needless();
    return !turn_->over() && !run_.dispatcher.gpu_exhausted(number_);
  }

  // After wait().
  [[nodiscard]] double ended_at() const { return run_.progress.gpu_ended_at(number_); }
  [[nodiscard]] bool took_part() const { return ended_at() > 0; }
  [[nodiscard]] const GpuReport& report() const { return report_; }
  void merge();

 private:
  void join_queue();
  void leave_queue();
  void withdraw_if_needless();
  void take_turn() noexcept;
  void drive();
  void drive_persistent(Session& session, Transfers& transfers, HostMailbox& mailbox,
                        LaunchArgs args);
  void drive_per_lease(Session& session, Transfers& transfers, HostMailbox& mailbox,
                       const LaunchArgs& args);
  void fail(const Error& error, const std::exception_ptr& thrown);

  const RunState& run_;
  Gpu& gpu_;
  unsigned number_;
  LeaseLoop leases_;
  std::atomic<bool> queued_{false};
  std::shared_ptr<WorkItem> turn_;
  GpuReport report_;
  std::shared_ptr<void> callers_work_;
  GpuResults results_;
};

}  // namespace yoke::detail

// One GPU's part in a run: claims leases from the worklist on its behalf, and sees them through.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "device/gpu.hpp"
#include "run/channel.hpp"
#include "run/run_state.hpp"
#include "transfer/placement.hpp"
#include "transfer/staging.hpp"

namespace yoke::detail {

class Feeder {
 public:
  /// `number` is its place among the GPUs of this run.
  Feeder(const RunState& run, Gpu& gpu, unsigned number);

  /// Returns at once. The GPU joins when it has started and is free.
  void start();
  /// The same, but does the feeding on this thread if the GPU is free now.
  void start_here();
  /// Returns when the GPU has drained, or is no longer needed and has not begun.
  void wait();

  /// For CPU workers. See Staging::fill.
  bool stage(Lane worker) { return staging_.fill(worker); }
  [[nodiscard]] bool left() const { return turn_->over(); }

  // After wait().
  [[nodiscard]] bool took_part() const { return ended_at_.has_value(); }
  [[nodiscard]] Clock::time_point ended_at() const {
    return ended_at_.value_or(Clock::time_point{});
  }
  [[nodiscard]] const GpuReport& report() const { return report_; }
  void merge();

 private:
  void take_turn() noexcept;
  void drive();
  void drive_resident(Session& session, HostMailbox& post, Feed feed);
  void drive_per_lease(Session& session, HostMailbox& post, const Feed& feed);
  template <class Check>
  void pump(Channel& channel, Check&& check);
  std::optional<PendingLease> next_lease();
  void fail(const Error& error, const std::exception_ptr& thrown);

  const RunState& run_;
  Gpu& gpu_;
  unsigned number_;
  Lane lane_;
  Staging staging_;
  bool staged_ = false;
  bool shares_a_core_ = false;
  std::uint64_t lease_tasks_ = 0;
  std::shared_ptr<WorkItem> turn_;
  GpuReport report_;
  GpuResults results_;
  std::optional<Clock::time_point> ended_at_;
};

}  // namespace yoke::detail

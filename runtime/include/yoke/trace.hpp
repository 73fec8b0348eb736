// Timelines of runs: for Perfetto, and for NVIDIA's profilers.
#pragma once

#include <iosfwd>
#include <memory>
#include <vector>

#include "yoke/observer.hpp"

namespace yoke {

/// All that a Trace saw of one run.
struct TracedRun {
  struct Sync {
    SyncPoint point = SyncPoint::after_both;
    Clock::time_point time;
  };

  Report report{};
  bool emulated = false;
  Clock::time_point begin;
  Clock::time_point end;
  std::vector<Sync> syncs{};  ///< In the order passed. A failed run has no after_both.
  /// For each worker and each GPU, its activities in the order that they ended.
  std::vector<std::vector<Activity>> cpu_lanes{};
  std::vector<std::vector<Activity>> gpu_lanes{};
  std::vector<Transfer> transfers{};  ///< In the order that they ended.
};

/// Records runs in memory, one after another. Observing two at once is an InvalidArgument.
class Trace final : public Observer {
 public:
  Trace();
  ~Trace() override;

  // These cover the runs that have ended. Any thread may call them at any time.

  [[nodiscard]] std::vector<TracedRun> runs() const;
  /// Writes Chrome trace JSON, which ui.perfetto.dev opens. Throws Error if the write fails.
  void write(std::ostream& out) const;

  void on_begin(const Region& region) override;
  void on_sync(SyncPoint point) override;
  void on_end(const Report& report) override;
  void on_activity(const Activity& activity) override;
  void on_transfer(const Transfer& transfer) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Gives Nsight Systems a range for each run and claim, and a mark for each sync point, in the NVTX
/// domain "yoke". It does nothing with no profiler attached, or in a build without CUDA.
/// Observing two runs at once is an InvalidArgument.
std::unique_ptr<Observer> nvtx_observer();

}  // namespace yoke

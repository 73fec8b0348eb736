// gem5's five hooks, and the points of a run at which they fire.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "yoke/observer.hpp"

namespace yoke {

/// What a run does to the Hooks that observe it. Clear both to reset and dump only by hand.
struct HookPoints {
  bool reset_at_begin = true;
  /// Any point but after_both is too early, and serves to show what such a dump misses.
  std::vector<SyncPoint> dump_at{SyncPoint::after_both};
};

/// The base of Stats and M5ops. A run calls reset and work_begin when it begins, work_end when it
/// ends, and dump at the chosen points. Its work id is the number of runs observed before it.
/// Any thread may also call any hook at any time. Observing two runs at once is an InvalidArgument.
class Hooks : public Observer {
 public:
  virtual void work_begin(std::uint64_t work_id, std::uint64_t thread_id) = 0;
  virtual void work_end(std::uint64_t work_id, std::uint64_t thread_id) = 0;
  virtual void reset() = 0;
  virtual void dump() = 0;
  virtual void dump_reset() = 0;

  void on_begin(const Region& region) final;
  void on_sync(SyncPoint point) final;
  void on_end(const Report& report) final;

 protected:
  explicit Hooks(HookPoints points);

 private:
  // For a class that keeps state about the run. Each comes before the hooks of the same event.
  virtual void region_begins(const Region& /*region*/, std::uint64_t /*work_id*/) {}
  virtual void region_passes(SyncPoint /*point*/) {}
  virtual void region_ends() {}
  // The run's own hooks, which know more than those called by hand.
  virtual void reset_for(const Region& /*region*/) { reset(); }
  virtual void dump_for(SyncPoint /*point*/) { dump(); }
  virtual void work_begin_for(std::uint64_t run) { work_begin(run, 0); }
  virtual void work_end_for(std::uint64_t run) { work_end(run, 0); }

  void end_work();

  HookPoints points_;
  std::atomic<bool> observing_{false};
  bool work_open_ = false;
  std::uint64_t work_id_ = 0;
};

}  // namespace yoke

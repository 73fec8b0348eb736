// The seam through which stats, traces and m5ops watch a run.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "yoke/range.hpp"
#include "yoke/report.hpp"

namespace yoke {

using Clock = std::chrono::steady_clock;

/// The places where a caller could stop and look at a run. Only the last is the region's end.
enum class SyncPoint : std::uint8_t { after_launch, after_cpu_join, after_gpu_sync, after_both };

/// "after-launch" and so on.
std::string_view name(SyncPoint point);

/// One CPU worker, or one GPU.
struct Lane {
  Side side = Side::cpu;
  unsigned index = 0;
};

/// A run, as known at its start.
struct Region {
  std::string_view workload;
  Policy policy = Policy::automatic;
  std::uint64_t tasks = 0;
  std::uint64_t bytes = 0;
  unsigned cpu_lanes = 0;  ///< Every Lane::index of the run is below the count for its side.
  unsigned gpu_lanes = 0;
  bool emulated = false;  ///< Whether the GPU lanes are emulated devices.
  Clock::time_point begin;
  bool grows = false;  ///< It is made of parts, and its tasks come by Observer::on_growth.
};

/// A stretch of one lane's time.
struct Activity {
  enum class Kind : std::uint8_t {
    work,     ///< From a claim to its completion. A GPU's leases overlap one another.
    wait,     ///< A CPU worker waiting on the flags of `tasks`. It lies inside a `work`.
    staging,  ///< A CPU worker copying the input of `tasks` into a pinned slot.
  };
  Kind kind = Kind::work;
  Lane lane;
  Range tasks;
  std::uint64_t bytes = 0;
  Clock::time_point begin;
  Clock::time_point end;
};

/// Some of a job's data crossing the link.
struct Transfer {
  enum class Direction : std::uint8_t { to_gpu, from_gpu };
  Direction direction = Direction::to_gpu;
  unsigned gpu = 0;  ///< Its place among the runtime's devices. It need not be a lane of the run.
  std::uint64_t bytes = 0;
  /// A kernel read or wrote them in host memory, at some time in its lease. Otherwise it is a copy.
  bool mapped = false;
  /// As the host saw them.
  Clock::time_point begin;
  Clock::time_point end;
};

/// Override the hooks that you need. A hook that throws fails the run, even at after_both
/// or on_end, when the results have been merged.
/// A run calls on_begin first and on_end last, even if it fails in between.
/// If on_begin itself throws, that observer gets no further call.
class Observer {
 public:
  virtual ~Observer() = default;

  // These come from the thread that called run, launch, wait_cpu, wait_gpu or finish.

  virtual void on_begin(const Region& /*region*/) {}
  /// Each point is passed at most once. A failed run does not pass after_both.
  virtual void on_sync(SyncPoint /*point*/) {}
  virtual void on_end(const Report& /*report*/) {}

  // These come from workers and feeders, concurrently, and hold up the work while they last.

  /// A run that grows has so many more tasks. After the call with `last` it gets no more.
  virtual void on_growth(std::uint64_t /*tasks*/, bool /*last*/) {}
  virtual void on_claim(Lane /*lane*/, Range /*tasks*/) {}
  /// Called when the activity has ended. Calls for one lane never overlap.
  virtual void on_activity(const Activity& /*activity*/) {}
  /// The last CPU worker has left.
  virtual void on_cpu_end() {}
  /// A GPU has drained. If it failed, CPU lanes will claim its tasks once more.
  virtual void on_gpu_end(const GpuReport& /*gpu*/) {}
  /// Called when the transfer has ended.
  virtual void on_transfer(const Transfer& /*transfer*/) {}
};

}  // namespace yoke

// Plays the runtime's part, so that a test knows every event of a run and its time.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "yoke/observer.hpp"

namespace yoke::test {

inline constexpr Lane cpu0{Side::cpu, 0};
inline constexpr Lane cpu1{Side::cpu, 1};
inline constexpr Lane gpu0{Side::gpu, 0};
inline constexpr Lane gpu1{Side::gpu, 1};

/// Holds all that could break out of a line, a string or an element, and a byte that is not UTF-8.
inline constexpr std::string_view awkward_name = "a\"b\\c\n</text>&# \xC3\xA9\xFF";

/// A run of ten tasks of 100 bytes, with two workers and two GPUs, that began a second ago.
class ScriptedRun {
 public:
  explicit ScriptedRun(Observer& observer, std::string_view workload = "job")
      : observer_(observer), report_{.workload = std::string(workload)} {
    observer.on_begin({.workload = workload,
                       .tasks = 10,
                       .bytes = 1000,
                       .cpu_lanes = 2,
                       .gpu_lanes = 2,
                       .begin = start_});
  }

  void activity(Activity::Kind kind, Lane lane, Range tasks, int begin_ms, int end_ms) {
    using std::chrono::milliseconds;
    observer_.on_activity({kind, lane, tasks, tasks.size() * 100, start_ + milliseconds(begin_ms),
                           start_ + milliseconds(end_ms)});
  }

  void work(Lane lane, Range tasks, int begin_ms = 0, int end_ms = 1) {
    observer_.on_claim(lane, tasks);
    activity(Activity::Kind::work, lane, tasks, begin_ms, end_ms);
  }

  void gpu_ends(const GpuReport& gpu) {
    report_.gpus.push_back(gpu);
    observer_.on_gpu_end(gpu);
  }

  void finish() {
    for (const SyncPoint point : {SyncPoint::after_launch, SyncPoint::after_cpu_join,
                                  SyncPoint::after_gpu_sync, SyncPoint::after_both}) {
      observer_.on_sync(point);
    }
    observer_.on_end(report_);
  }

  void fail() { observer_.on_end(report_); }

  /// The CPU does four tasks and ends; then the first GPU does six.
  void play_all() {
    work(cpu0, {0, 4});
    observer_.on_cpu_end();
    work(gpu0, {4, 10});
    gpu_ends({.kernel_seconds = 0.5, .flag_wait_seconds = 0.25});
    finish();
  }

 private:
  Observer& observer_;
  Report report_;
  Clock::time_point start_ = Clock::now() - std::chrono::seconds(1);
};

}  // namespace yoke::test

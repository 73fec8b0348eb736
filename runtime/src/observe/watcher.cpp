#include "observe/watcher.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

// The probe of `yoke watch` defines these, in apps/yoke/watch/probe/jobs.cpp.
extern "C" {
[[gnu::weak]] void yoke_watch_count_jobs(int change);
[[gnu::weak]] void yoke_watch_side_began(const void* side, bool on_gpu, const char* job);
[[gnu::weak]] void yoke_watch_side_awaited(const void* side);
[[gnu::weak]] void yoke_watch_side_timed(const void* side, std::uint64_t begin, std::uint64_t end);
}

namespace yoke::detail {
namespace {

/// The observers of a run share one, and the first to hear of a step tells of it.
class WatchedRun {
 public:
  explicit WatchedRun(const Region& region)
      : name_(region.workload), begin_(region.begin), has_gpu_(region.gpu_lanes != 0) {
    yoke_watch_count_jobs(1);
  }

  [[nodiscard]] bool is_of(const Region& region) const { return begin_ == region.begin; }

  void pass(SyncPoint point) {
    if (point == SyncPoint::after_launch && !std::exchange(launched_, true)) {
      yoke_watch_side_began(&cpu_, false, name_.c_str());
      if (has_gpu_) yoke_watch_side_began(&gpu_, true, name_.c_str());
    }
    if (point == SyncPoint::after_cpu_join) yoke_watch_side_awaited(&cpu_);
    if (point == SyncPoint::after_gpu_sync) yoke_watch_side_awaited(&gpu_);
  }

  void end(const Report& report) {
    if (std::exchange(ended_, true)) return;
    yoke_watch_side_timed(&cpu_, at(0),
                          report.cpu_end_seconds > 0 ? at(report.cpu_end_seconds) : 0);
    yoke_watch_side_timed(&gpu_, at(0),
                          report.gpu_end_seconds > 0 ? at(report.gpu_end_seconds) : 0);
    yoke_watch_count_jobs(-1);
  }

 private:
  [[nodiscard]] std::uint64_t at(double seconds) const {
    return std::chrono::nanoseconds(begin_.time_since_epoch()).count() +
           static_cast<std::uint64_t>(seconds * 1e9);
  }

  std::string name_;
  Clock::time_point begin_;
  bool has_gpu_;
  bool launched_ = false;
  bool ended_ = false;
  // Their addresses stand for the sides.
  char cpu_ = 0;
  char gpu_ = 0;
};

using WatchedRuns = std::map<const Observer*, std::shared_ptr<WatchedRun>>;

void if_watched(const std::function<void(WatchedRuns&)>& action) {
  if (yoke_watch_count_jobs == nullptr) return;
  static std::mutex mutex;
  static auto* const runs = new WatchedRuns;  // A run may end after the statics have.
  const std::scoped_lock lock(mutex);
  action(*runs);
}

}  // namespace

void tell_watcher(const Observer& from, const Region& region) {
  if_watched([&](WatchedRuns& runs) {
    const auto same =
        std::ranges::find_if(runs, [&](const auto& entry) { return entry.second->is_of(region); });
    runs[&from] = same != runs.end() ? same->second : std::make_shared<WatchedRun>(region);
  });
}

void tell_watcher(const Observer& from, SyncPoint point) {
  if_watched([&](WatchedRuns& runs) {
    if (const auto run = runs.find(&from); run != runs.end()) run->second->pass(point);
  });
}

void tell_watcher(const Observer& from, const Report& report) {
  if_watched([&](WatchedRuns& runs) {
    if (const auto run = runs.extract(&from)) run.mapped()->end(report);
  });
}

}  // namespace yoke::detail

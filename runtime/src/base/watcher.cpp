#include "base/watcher.hpp"

namespace yoke::detail {

WatchedRun::WatchedRun(const Region& region)
    : name_(region.workload), begin_(region.begin), has_gpu_(region.gpu_lanes != 0) {}

void WatchedRun::pass(SyncPoint point) {
  if (point != SyncPoint::after_launch) {
    // The CPU's side may go on after its join, to take over from a GPU that failed.
    yoke_watch_side_awaited(point == SyncPoint::after_gpu_sync ? &gpu_ : &cpu_);
  } else if (is_chain_) {
    yoke_watch_chain_began(&cpu_);
  } else {
    yoke_watch_side_began(&cpu_, false, name_.c_str());
    if (has_gpu_) yoke_watch_side_began(&gpu_, true, name_.c_str());
  }
}

void WatchedRun::end(const Report& report) {
  yoke_watch_side_awaited(&cpu_);  // A failed run does not pass after_both.
  tell_times(cpu_, is_chain_ ? report.seconds : report.cpu_end_seconds);
  tell_times(gpu_, report.gpu_end_seconds);
}

void WatchedRun::tell_times(const char& side, double end_seconds) const {
  const std::uint64_t begin = std::chrono::nanoseconds(begin_.time_since_epoch()).count();
  const std::uint64_t end = begin + static_cast<std::uint64_t>(end_seconds * 1e9);
  yoke_watch_side_timed(&side, begin, end_seconds > 0 ? end : 0);
}

}  // namespace yoke::detail

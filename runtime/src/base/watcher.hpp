// What the runtime tells `yoke watch`, so that it can judge a mark against a run's two sides.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "yoke/observer.hpp"

// The probe defines these, in apps/yoke/watch/probe/jobs.cpp. In an unwatched program they are
// null.
extern "C" {
[[gnu::weak]] void yoke_watch_side_began(const void* side, bool on_gpu, const char* job);
[[gnu::weak]] void yoke_watch_chain_began(const void* side);
[[gnu::weak]] void yoke_watch_side_awaited(const void* side);
[[gnu::weak]] void yoke_watch_side_timed(const void* side, std::uint64_t begin, std::uint64_t end);
[[gnu::weak]] std::uint64_t yoke_watch_enter_job();
[[gnu::weak]] void yoke_watch_leave_job(std::uint64_t outer);
}

namespace yoke::detail {

class WatchedRun {
 public:
  /// Null in an unwatched program.
  static std::unique_ptr<WatchedRun> of(const Region& region) {
    return yoke_watch_side_began != nullptr ? std::make_unique<WatchedRun>(region) : nullptr;
  }

  explicit WatchedRun(const Region& region);

  /// Its work is not sent at its launch, but held back until the program needs a result.
  void set_chain() { is_chain_ = true; }
  void pass(SyncPoint point);
  void end(const Report& report);

 private:
  void tell_times(const char& side, double end_seconds) const;

  std::string name_;
  Clock::time_point begin_;
  bool has_gpu_;
  bool is_chain_ = false;
  // Their addresses stand for the sides.
  char cpu_ = 0;
  char gpu_ = 0;
};

/// While one lives, its thread works for a job. A mark that a body makes cannot wait for that job,
/// so it is not asked to.
class InsideJob {
 public:
  InsideJob() : outer_(yoke_watch_enter_job != nullptr ? yoke_watch_enter_job() : 0) {}
  InsideJob(const InsideJob&) = delete;
  InsideJob& operator=(const InsideJob&) = delete;
  ~InsideJob() {
    if (yoke_watch_leave_job != nullptr) yoke_watch_leave_job(outer_);
  }

 private:
  std::uint64_t outer_;
};

}  // namespace yoke::detail

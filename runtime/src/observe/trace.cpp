#include "yoke/trace.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

#include "observe/one_run.hpp"

namespace yoke {

struct Trace::State {
  /// A deque never moves what it holds, so no append stalls a worker. The alignment keeps lanes
  /// off each other's cache lines, which processors fetch in pairs.
  struct alignas(128) LaneLog {
    std::deque<Activity> activities;
  };

  struct Recording {
    TracedRun run;  ///< Without its lanes.
    std::vector<LaneLog> cpu;
    std::vector<LaneLog> gpu;
    std::mutex transfers_mutex;  ///< Guards `run.transfers`.
  };

  std::atomic<bool> observing{false};
  std::shared_ptr<Recording> open;
  std::mutex mutex;  ///< Guards `ended`.
  std::vector<std::shared_ptr<const Recording>> ended;
};

Trace::Trace() : state_(std::make_unique<State>()) {}
Trace::~Trace() = default;

std::vector<TracedRun> Trace::runs() const {
  std::unique_lock lock(state_->mutex);
  const auto ended = state_->ended;
  lock.unlock();

  std::vector<TracedRun> runs;
  for (const auto& recording : ended) {
    TracedRun& run = runs.emplace_back(recording->run);
    for (const auto& [log] : recording->cpu) run.cpu_lanes.emplace_back(log.begin(), log.end());
    for (const auto& [log] : recording->gpu) run.gpu_lanes.emplace_back(log.begin(), log.end());
  }
  return runs;
}

void Trace::on_begin(const Region& region) {
  detail::begin_only_run(state_->observing, [&] {
    state_->open = std::make_shared<State::Recording>();
    state_->open->run.begin = region.begin;
    state_->open->run.emulated = region.emulated;
    state_->open->cpu.resize(region.cpu_lanes);
    state_->open->gpu.resize(region.gpu_lanes);
  });
}

void Trace::on_sync(SyncPoint point) { state_->open->run.syncs.push_back({point, Clock::now()}); }

void Trace::on_end(const Report& report) {
  detail::end_only_run(state_->observing, [&] {
    state_->open->run.end = Clock::now();
    state_->open->run.report = report;
    const std::scoped_lock lock(state_->mutex);
    state_->ended.push_back(std::move(state_->open));
  });
}

void Trace::on_activity(const Activity& activity) {
  auto& lanes = activity.lane.side == Side::cpu ? state_->open->cpu : state_->open->gpu;
  lanes.at(activity.lane.index).activities.push_back(activity);
}

void Trace::on_transfer(const Transfer& transfer) {
  const std::scoped_lock lock(state_->open->transfers_mutex);
  state_->open->run.transfers.push_back(transfer);
}

}  // namespace yoke

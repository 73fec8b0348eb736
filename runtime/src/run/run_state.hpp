// What the workers and feeders of one run share.
#pragma once

#include <atomic>

#include "base/plan_bytes.hpp"
#include "base/seconds.hpp"
#include "base/stop_signal.hpp"
#include "run/engine.hpp"
#include "schedule/dispatcher.hpp"
#include "transfer/job_data.hpp"

namespace yoke::detail {

struct RunState {
  Engine& engine;
  AnyWorkload& job;
  const Plan& plan;
  const RunOptions& options;
  const JobData& data;
  const RunSetup& setup;
  Progress& progress;
  Dispatcher& dispatcher;
  StopSignal& stop_signal;
  /// The tile flags of an in-place job on host memory; otherwise null.
  Scratch* flags;

  // Relaxed: they are read after the joins.
  std::atomic<std::uint64_t> bytes_to_gpu{0};
  std::atomic<std::uint64_t> bytes_from_gpu{0};
  /// Counts a transfer, and tells the observers of it.
  const TransferSink transferred = [this](const Transfer& transfer) {
    (transfer.direction == Transfer::Direction::to_gpu ? bytes_to_gpu : bytes_from_gpu)
        .fetch_add(transfer.bytes, std::memory_order_relaxed);
    stop_signal.notify([&](Observer& observer) { observer.on_transfer(transfer); });
  };

  [[nodiscard]] spdlog::logger& log() const { return *engine.options.logger; }

  [[nodiscard]] bool timed(Activity::Kind kind, Lane lane) const {
    return !options.observers.empty() || progress.times(kind, lane);
  }

  /// When an activity begins, if anyone will want it. Reading the clock is most of what an event
  /// costs.
  [[nodiscard]] Clock::time_point stamp(Activity::Kind kind, Lane lane) const {
    return timed(kind, lane) ? Clock::now() : Clock::time_point{};
  }

  /// Tells the observers of a claim.
  void announce(Lane lane, Range tasks) const {
    stop_signal.notify([&](Observer& observer) { observer.on_claim(lane, tasks); });
  }

  /// Tells the scheduler and the observers of an activity that ends now.
  void record(Activity::Kind kind, Lane lane, Range tasks, Clock::time_point begin) const {
    if (!timed(kind, lane)) return;
    const std::uint64_t bytes = kind == Activity::Kind::wait
                                    ? 0
                                    : items_of(tasks, plan.task_bytes, total_bytes(plan)).size();
    const Activity activity{kind, lane, tasks, bytes, begin, Clock::now()};
    if (progress.times(kind, lane))
      progress.worker_spent(kind, tasks, in_seconds(activity.end - begin));
    stop_signal.notify([&](Observer& observer) { observer.on_activity(activity); });
  }
};

}  // namespace yoke::detail

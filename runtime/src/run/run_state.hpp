// What the workers and feeders of one run share.
#pragma once

#include <spdlog/fwd.h>

#include <cstring>

#include "base/alarm.hpp"
#include "base/seconds.hpp"
#include "memory/scratch_pool.hpp"
#include "schedule/dispatcher.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

/// The bytes that a job works through.
inline std::uint64_t total_bytes(const Plan& plan) {
  if (plan.bytes != 0) return plan.bytes;
  return plan.input.size != 0 ? plan.input.size : plan.tasks * plan.task_bytes;
}

/// The part of the plan's input that belongs to `tasks`. Its data is null if it is streamed.
inline Bytes input_of(const Plan& plan, Range tasks) {
  const Range part = items_of(tasks, plan.task_bytes, plan.input.size);
  const auto* const data = static_cast<const char*>(plan.input.data);
  return {data != nullptr ? data + part.begin : nullptr, part.size(), plan.input.on_device};
}

struct RunState {
  AnyWorkload& job;
  const Plan& plan;
  const RunOptions& options;
  Dispatcher& dispatcher;
  Alarm& alarm;
  ScratchPool& scratch;
  spdlog::logger& log;
  /// The tile flags of an in-place job on host memory; otherwise null.
  Scratch* flags;
  /// Whether the CPU may go on alone if a GPU fails.
  bool cpu_can_take_over;

  /// Puts the input of `tasks` at `to`, from host memory or from the caller's reader.
  Bytes fetch(Range tasks, void* to) const {
    const Bytes input = input_of(plan, tasks);
    if (input.size == 0) return {};
    if (options.read_input) {
      options.read_input(tasks.begin * plan.task_bytes, {static_cast<std::byte*>(to), input.size});
    } else {
      std::memcpy(to, input.data, input.size);
    }
    return {to, input.size};
  }

  [[nodiscard]] bool timed() const {
    return !options.observers.empty() || dispatcher.weighs_staging();
  }

  /// The time, if anyone will want it. Reading the clock is most of what an event costs.
  [[nodiscard]] Clock::time_point stamp() const {
    return timed() ? Clock::now() : Clock::time_point{};
  }

  void announce(Lane lane, Range tasks) const {
    alarm.notify([&](Observer& observer) { observer.on_claim(lane, tasks); });
  }

  /// Tells the dispatcher and the observers of an activity that ends now.
  void record(Activity::Kind kind, Lane lane, Range tasks, Clock::time_point begin) const {
    if (!timed()) return;
    const std::uint64_t bytes = kind == Activity::Kind::wait
                                    ? 0
                                    : items_of(tasks, plan.task_bytes, total_bytes(plan)).size();
    const Activity activity{kind, lane, tasks, bytes, begin, Clock::now()};
    if (lane.side == Side::cpu)
      dispatcher.worker_spent(kind, tasks, in_seconds(activity.end - begin));
    alarm.notify([&](Observer& observer) { observer.on_activity(activity); });
  }
};

}  // namespace yoke::detail

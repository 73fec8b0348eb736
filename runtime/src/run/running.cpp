#include "run/running.hpp"

#include <spdlog/logger.h>

namespace yoke::detail {

Running::Running(std::shared_ptr<Engine> engine, RunOptions options)
    : engine_(std::move(engine)),
      options_(with_implied_policy(std::move(options))),
      stop_signal_(options_, start_) {}

void Running::announce(Region region) {
  begun_ = true;
  region.policy = options_.policy;
  region.cpu_lanes = engine_->options.threads;
  region.emulated = !engine_->options.devices.emulated_gpus.empty();
  watched_ = WatchedRun::of(region);
  // One that refuses the run may be watching another, so it must hear no more of this one.
  for (Observer* observer : std::exchange(options_.observers, {})) {
    stop_signal_.guard([&] {
      observer->on_begin(region);
      options_.observers.push_back(observer);
    });
  }
}

void Running::pass(SyncPoint point) {
  if (std::exchange(passed_.at(static_cast<std::size_t>(point)), true)) return;
  if (watched_) watched_->pass(point);
  stop_signal_.notify([point](Observer& observer) { observer.on_sync(point); });
}

void Running::announce_end(const Report& report) {
  if (watched_) watched_->end(report);
  stop_signal_.notify([&](Observer& observer) { observer.on_end(report); });
}

void Running::finish_if_dropped(const std::string& name) noexcept {
  if (!begun_ || report_) return;
  try {
    finish();
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the program asked for that.
  } catch (...) {
    engine_->options.logger->critical("a run of {} that was never finished had failed: {}", name,
                                      message_of(std::current_exception()));
    // A destructor cannot throw, and the program would go on as if the run had succeeded.
    if (std::uncaught_exceptions() == 0) std::terminate();
  }
}

std::string message_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "a body threw something that is not a std::exception";
  }
}

std::string device_names(const std::vector<GpuReport>& gpus) {
  std::string names;
  for (const GpuReport& gpu : gpus) {
    if (gpu.failure.empty()) names += (names.empty() ? "" : ", ") + gpu.name;
  }
  return names.empty() ? "none" : names;
}

}  // namespace yoke::detail

// A run's first failure, which tells every worker and feeder to stop.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>

#include "yoke/error.hpp"
#include "yoke/observer.hpp"
#include "yoke/options.hpp"

namespace yoke::detail {

class StopSignal {
 public:
  StopSignal(const RunOptions& options, Clock::time_point start)
      : options_(options), start_(start) {}

  /// Also looks at the stop token and the timeout, so every loop that polls this honours them.
  bool raised() {
    // Relaxed: it only ends loops. The cause is read under the mutex.
    if (raised_.load(std::memory_order_relaxed)) return true;
    if (options_.stop.stop_requested()) return cancel("the run was cancelled");
    if (options_.timeout && Clock::now() - start_ > *options_.timeout) {
      return cancel("the run passed its timeout");
    }
    return false;
  }

  void raise(std::exception_ptr cause) {
    const std::scoped_lock lock(mutex_);
    if (!cause_) cause_ = std::move(cause);
    raised_.store(true, std::memory_order_relaxed);
  }

  /// Runs `action`, and raises the stop signal with whatever it throws.
  template <class Action>
  void guard(Action&& action) noexcept {
    try {
      action();
    } catch (...) {
      raise(std::current_exception());
    }
  }

  /// Calls `hook(observer)` for each of the run's observers.
  template <class Hook>
  void notify(Hook&& hook) noexcept {
    for (Observer* observer : options_.observers) guard([&] { hook(*observer); });
  }

  [[nodiscard]] std::exception_ptr cause() {
    const std::scoped_lock lock(mutex_);
    return cause_;
  }

 private:
  bool cancel(const char* message) {
    raise(std::make_exception_ptr(Cancelled(message)));
    return true;
  }

  const RunOptions& options_;
  Clock::time_point start_;
  std::atomic<bool> raised_{false};
  std::mutex mutex_;
  std::exception_ptr cause_;
};

}  // namespace yoke::detail

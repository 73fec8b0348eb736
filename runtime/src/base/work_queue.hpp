// A background thread, and the items that it runs one after another.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace yoke::detail {

/// Work that its owner can take back until it has begun.
class WorkItem {
 public:
  /// `work` must not throw.
  explicit WorkItem(std::function<void()> work) : work_(std::move(work)) {}

  /// Does the work, unless it was withdrawn.
  void run();
  /// True if the work has not begun; it never will then.
  bool withdraw();

  /// Whether it is done or withdrawn: at once, within `patience`, or whenever that is.
  [[nodiscard]] bool over() const;
  bool wait_for(std::chrono::microseconds patience);
  void wait();

 private:
  enum class State : std::uint8_t { waiting, running, over };
  bool begin();
  void end();

  std::function<void()> work_;
  std::atomic<State> state_{State::waiting};
  std::mutex mutex_;
  std::condition_variable ended_;
};

/// The thread starts with the first post and sleeps while it has nothing to do.
class WorkQueue {
 public:
  WorkQueue() = default;
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue();

  void post(std::function<void()> work);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> queue_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace yoke::detail

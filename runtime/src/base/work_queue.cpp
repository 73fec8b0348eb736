#include "base/work_queue.hpp"

#include "base/cores.hpp"
#include "base/process.hpp"
#include "base/watcher.hpp"

namespace yoke::detail {

void WorkItem::run() {
  if (!begin()) return;
  const InsideJob inside;
  work_();
  end();
}

bool WorkItem::withdraw() {
  if (!begin()) return false;
  end();
  return true;
}

bool WorkItem::begin() {
  State expected = State::waiting;
  return state_.compare_exchange_strong(expected, State::running);
}

void WorkItem::end() {
  {
    const std::scoped_lock lock(mutex_);
    // Release: the owner reads what the work wrote once it sees this.
    state_.store(State::over, std::memory_order_release);
  }
  ended_.notify_all();
}

bool WorkItem::over() const { return state_.load(std::memory_order_acquire) == State::over; }

bool WorkItem::wait_for(std::chrono::microseconds patience) {
  std::unique_lock lock(mutex_);
  return ended_.wait_for(lock, patience, [this] { return over(); });
}

void WorkItem::wait() {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [this] { return over(); });
}

WorkQueue::~WorkQueue() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  posted_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void WorkQueue::post(std::function<void()> work) {
  {
    const std::scoped_lock lock(mutex_);
    if (!thread_.joinable()) thread_ = start_thread([this] { serve(); });
    queue_.push_back(std::move(work));
  }
  posted_.notify_one();
}

void WorkQueue::serve() {
  leave_openmp_binding();
  std::unique_lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [this] { return closing_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    const InsideJob inside;
    work();
    lock.lock();
  }
}

}  // namespace yoke::detail

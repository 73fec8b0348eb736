#include "io/base/pipeline.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace yoke::io {
namespace {

class PipelineRun {
 public:
  PipelineRun(const Pipeline& stages, std::size_t slots) : stages_(stages), slots_(slots) {}

  /// Returns when no piece is left to fetch, and this thread has none to gather.
  void take_part() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock,
                    [&] { return ended_ || (!fetching_ && fetched_ - gathered_ < slots_.size()); });
      if (ended_) return;
      const std::size_t slot = fetched_++ % slots_.size();
      bool has_more = false;
      fetching_ = true;
      std::exception_ptr error = unlocked(lock, [&] { has_more = stages_.fetch(slot); });
      fetching_ = false;
      ended_ |= !has_more;
      changed_.notify_all();
      if (!error) error = unlocked(lock, [&] { stages_.work(slot); });
      slots_[slot] = {true, std::move(error)};
      gather_ready(lock);
    }
  }

  /// Only once every thread has left.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct Slot {
    bool is_ready = false;
    std::exception_ptr error;
  };

  template <class Stage>
  static std::exception_ptr unlocked(std::unique_lock<std::mutex>& lock, Stage stage) {
    std::exception_ptr error;
    lock.unlock();
    try {
      stage();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    return error;
  }

  /// The slot in hand is not ready, which keeps the other threads out until it is gathered.
  void gather_ready(std::unique_lock<std::mutex>& lock) {
    while (!failure_ && slots_[gathered_ % slots_.size()].is_ready) {
      const std::size_t slot = gathered_ % slots_.size();
      slots_[slot].is_ready = false;
      failure_ = slots_[slot].error;
      if (!failure_) failure_ = unlocked(lock, [&] { stages_.gather(slot); });
      ++gathered_;
      ended_ |= failure_ != nullptr;
      changed_.notify_all();
    }
  }

  const Pipeline& stages_;
  std::mutex mutex_;  ///< Guards all below.
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  std::size_t fetched_ = 0, gathered_ = 0;
  bool fetching_ = false, ended_ = false;
  std::exception_ptr failure_;
};

/// Counts itself among the threads that pipelines have started, for as long as it lives.
class ExtraThread {
 public:
  // Relaxed: the count only limits how many threads start, and guards no data.
  ExtraThread() : others_(count.fetch_add(1, std::memory_order_relaxed)) {}
  ExtraThread(const ExtraThread&) = delete;
  ExtraThread& operator=(const ExtraThread&) = delete;
  ~ExtraThread() { count.fetch_sub(1, std::memory_order_relaxed); }

  /// False if there are `most` already, or the system has no thread to give.
  bool start(PipelineRun& run, unsigned most) {
    try {
      if (others_ < most) thread_ = std::jthread(&PipelineRun::take_part, &run);
    } catch (const std::system_error&) {
      return false;
    }
    return thread_.joinable();
  }

 private:
  static inline std::atomic<unsigned> count = 0;
  unsigned others_;
  std::jthread thread_;
};

}  // namespace

void Pipeline::run(unsigned threads) const {
  PipelineRun run(*this, slots(threads));
  {
    std::deque<ExtraThread> extra;
    while (extra.emplace_back().start(run, threads - 1)) {
    }
    extra.pop_back();
    run.take_part();
  }
  run.rethrow();
}

}  // namespace yoke::io

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "base/cores.hpp"
#include "base/process.hpp"
#include "cpu/pool.hpp"

namespace yoke::detail {
namespace {

class ThreadPool final : public CpuPool {
 public:
  explicit ThreadPool(unsigned threads) : most_helpers_(threads - 1) {
    helpers_.reserve(most_helpers_);
  }

  ~ThreadPool() override {
    {
      const std::scoped_lock lock(mutex_);
      closing_ = true;
    }
    posted_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  void run(unsigned count, const std::function<void(unsigned)>& work,
           const std::function<bool()>& wanted) override {
    Batch batch{work, count};
    std::unique_lock lock(mutex_);
    while (helpers_.size() < std::min(count - 1, most_helpers_)) {
      helpers_.push_back(start_thread([this] { help(); }));
    }
    open_.push_back(&batch);
    posted_.notify_all();
    while (batch.started < count && wanted()) run_one(batch, lock);
    std::erase(open_, &batch);
    returned_.wait(lock, [&] { return batch.returned == batch.started; });
  }

 private:
  struct Batch {
    const std::function<void(unsigned)>& work;
    unsigned count;
    unsigned started = 0;
    unsigned returned = 0;
  };

  void help() {
    leave_openmp_binding();
    std::unique_lock lock(mutex_);
    while (true) {
      posted_.wait(lock, [this] { return closing_ || !open_.empty(); });
      if (closing_) return;
      run_one(*open_.front(), lock);
    }
  }

  void run_one(Batch& batch, std::unique_lock<std::mutex>& lock) {
    const unsigned index = batch.started++;
    if (batch.started == batch.count) std::erase(open_, &batch);
    lock.unlock();
    batch.work(index);
    lock.lock();
    if (++batch.returned == batch.started) returned_.notify_all();
  }

  unsigned most_helpers_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable returned_;
  std::deque<Batch*> open_;  ///< Those with a call still to start.
  bool closing_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace

std::unique_ptr<CpuPool> make_thread_pool(unsigned threads) {
  return std::make_unique<ThreadPool>(threads);
}

}  // namespace yoke::detail

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "base/cores.hpp"
#include "base/process.hpp"
#include "cpu/crew.hpp"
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
    start_helpers(std::min(count - 1, most_helpers_));
    crews_.lend([&](Crew& crew) { crew.run(count, work, wanted, [&] { return summon(crew); }); });
  }

 private:
  void start_helpers(unsigned count) {
    const std::scoped_lock lock(mutex_);
    while (helpers_.size() < count) helpers_.push_back(start_thread([this] { help(); }));
  }

  bool summon(Crew& crew) {
    {
      const std::scoped_lock lock(mutex_);
      summons_.push_back(&crew);
    }
    posted_.notify_one();
    return true;
  }

  void help() {
    leave_openmp_binding();
    std::unique_lock lock(mutex_);
    while (true) {
      posted_.wait(lock, [this] { return closing_ || !summons_.empty(); });
      if (closing_) return;
      Crew* const crew = summons_.front();
      summons_.pop_front();
      lock.unlock();
      crew->serve();
      lock.lock();
    }
  }

  unsigned most_helpers_;
  Teams<Crew> crews_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Crew*> summons_;
  bool closing_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace

std::unique_ptr<CpuPool> make_thread_pool(unsigned threads) {
  return std::make_unique<ThreadPool>(threads);
}

}  // namespace yoke::detail

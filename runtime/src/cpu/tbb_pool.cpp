#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>

#include "base/on_exit.hpp"
#include "cpu/pool.hpp"

namespace yoke::detail {
namespace {

/// Each worker that finds work left starts two more, so a short job disturbs few threads.
struct Recruiter {
  tbb::task_group& group;
  unsigned count;
  const std::function<void(unsigned)>& work;
  const std::function<bool()>& wanted;

  void start(unsigned index) const {
    if (!wanted()) return;
    for (unsigned next = 2 * index + 1; next < std::min(2 * index + 3, count); ++next) {
      group.run([this, next] { start(next); });
    }
    work(index);
  }
};

void run_in(tbb::task_arena& arena, unsigned count, const std::function<void(unsigned)>& work,
            const std::function<bool()>& wanted) {
  arena.execute([&] {
    // Isolated: while the caller waits here it must not pick up an unrelated task that blocks.
    tbb::this_task_arena::isolate([&] {
      // Isolated too: cancelling the caller's task group must not drop workers unseen.
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::task_group group(context);
      const Recruiter recruiter{group, count, work, wanted};
      recruiter.start(0);
      group.wait();
    });
  });
}

class TbbPool final : public CpuPool {
 public:
  // oneTBB starts no more threads than there are cores, and prints a warning if asked to.
  explicit TbbPool(unsigned threads)
      : concurrency_(static_cast<int>(std::min(threads, usable_cores()))), arena_(concurrency_) {}

  void run(unsigned count, const std::function<void(unsigned)>& work,
           const std::function<bool()>& wanted) override {
    // A caller cannot enter a full arena, and the run that fills it may be waiting for this one.
    // So a run that overlaps another gets an arena of its own.
    if (in_use_.exchange(true)) {
      tbb::task_arena own(concurrency_);
      return run_in(own, count, work, wanted);
    }
    const OnExit release([this] { in_use_ = false; });
    run_in(arena_, count, work, wanted);
  }

 private:
  int concurrency_;
  tbb::task_arena arena_;
  std::atomic<bool> in_use_{false};
};

class CallersPool final : public CpuPool {
 public:
  void run(unsigned count, const std::function<void(unsigned)>& work,
           const std::function<bool()>& wanted) override {
    run_in(arena_, count, work, wanted);
  }

 private:
  tbb::task_arena arena_{tbb::task_arena::attach{}};
};

}  // namespace

unsigned usable_cores() {
  static const auto cores = static_cast<unsigned>(std::max(tbb::info::default_concurrency(), 1));
  return cores;
}

std::unique_ptr<CpuPool> make_tbb_pool(unsigned threads) {
  return std::make_unique<TbbPool>(threads);
}

std::unique_ptr<CpuPool> make_pool_on_current_arena() { return std::make_unique<CallersPool>(); }

}  // namespace yoke::detail

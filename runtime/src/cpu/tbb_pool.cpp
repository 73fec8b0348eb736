#include <oneapi/tbb/cache_aligned_allocator.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>

#include "base/process.hpp"
#include "cpu/crew.hpp"
#include "cpu/pool.hpp"

namespace yoke::detail {
namespace {

class TbbPool final : public CpuPool {
 public:
  // oneTBB starts no more threads than there are cores, and prints a warning if asked to.
  explicit TbbPool(unsigned threads)
      : concurrency_(std::min(static_cast<int>(threads), tbb::info::default_concurrency())) {}

  // A caller cannot enter a full arena, and the run that fills it may be waiting for this one. So
  // runs that overlap have an arena each. They are kept, since oneTBB is slow to be rid of one.
  void run(unsigned count, const std::function<void(unsigned)>& work,
           const std::function<bool()>& wanted) override {
    // Where oneTBB cannot start a thread, it ends the process. Its threads are the process's own.
    static std::atomic<int> proven = 1;
    if (concurrency_ > proven) {
      require_room_for_threads(concurrency_ - proven);
      proven = concurrency_;
    }
    teams_.lend([&](Team& team) { team.run(count, work, wanted); }, concurrency_);
  }

 private:
  struct Team {
    explicit Team(int concurrency) : arena(concurrency) {}

    void run(unsigned count, const std::function<void(unsigned)>& work,
             const std::function<bool()>& wanted) {
      const auto summon = [this] {
        // oneTBB would make an exception to a limit of one thread for a task that is enqueued.
        using Control = tbb::global_control;
        if (arena.max_concurrency() == 1 ||
            Control::active_value(Control::max_allowed_parallelism) == 1)
          return false;
        arena.enqueue([kept = crew] { kept->serve(); });
        return true;
      };
      arena.execute([&] { crew->run(count, work, wanted, summon); });
    }

    tbb::task_arena arena;
    /// A helper may still linger in it, or be on its way, when the pool is gone. So it lies where
    /// oneTBB's tasks do: a leak checker cannot see into those, and would miss its last owner.
    std::shared_ptr<Crew> crew = std::allocate_shared<Crew>(tbb::cache_aligned_allocator<Crew>());
  };

  int concurrency_;
  Teams<Team> teams_;
};

/// Each worker that finds work left starts two more, so a short job disturbs few threads.
struct WorkerSpawner {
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

/// Its workers are plain tasks, which leave the arena to the caller's others as soon as they end.
class CallersPool final : public CpuPool {
 public:
  void run(unsigned count, const std::function<void(unsigned)>& work,
           const std::function<bool()>& wanted) override {
    arena_.execute([&] {
      // Isolated: while the caller waits here it must not pick up an unrelated task that blocks.
      tbb::this_task_arena::isolate([&] {
        // Isolated too: cancelling the caller's task group must not drop workers unseen.
        tbb::task_group_context context(tbb::task_group_context::isolated);
        const auto run_group = [&](int /*only*/) {
          tbb::task_group group;
          const WorkerSpawner spawner{group, count, work, wanted};
          spawner.start(0);
          group.wait();
        };
        // Before oneTBB 2021.6 a task_group takes no context, but inherits that of a loop around
        // it.
        tbb::parallel_for(0, 1, run_group, tbb::simple_partitioner(), context);
      });
    });
  }

 private:
  tbb::task_arena arena_{tbb::task_arena::attach{}};
};

}  // namespace

std::unique_ptr<CpuPool> make_tbb_pool(unsigned threads) {
  return std::make_unique<TbbPool>(threads);
}

std::unique_ptr<CpuPool> make_pool_on_current_arena() { return std::make_unique<CallersPool>(); }

}  // namespace yoke::detail

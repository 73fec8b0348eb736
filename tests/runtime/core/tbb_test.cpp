// Runs among oneTBB's own tasks and arenas.
#include <gmock/gmock.h>
#include <malloc.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <latch>
#include <thread>

#include "runtime/core/scripted.hpp"
#include "support/rig.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;

TEST(Tbb, ManyNestedRunsLeaveNothingBehind) {
  Runtime runtime(options_for(Rig::none));
  Scripted inner{{.tasks = 4}};
  Scripted outer{{.tasks = 2000}, [&](const Claim&) { runtime.run(inner); }};
  runtime.run(outer);
  const std::size_t before = mallinfo2().uordblks;
  runtime.run(outer);
  EXPECT_LT(mallinfo2().uordblks, before + (1 << 20));
}

TEST(Tbb, ATaskMayStartARun) {
  Runtime runtime(options_for(Rig::emulated));
  const std::vector<std::uint64_t> ones(1000, 1);
  std::atomic<std::uint64_t> total{0};
  tbb::parallel_for(0, 16, [&](int index) {
    Adder adder{ones};
    runtime.run(adder, {.policy = Policy::dynamic, .callers_arena = index % 2 == 0});
    total += adder.total;
  });
  EXPECT_EQ(total, 16'000);
}

TEST(Tbb, ARunGoesOnWhileAnotherHoldsEveryWorker) {
  Runtime runtime(options_for(Rig::none));
  Scripted second{{.tasks = 1000}};
  const unsigned workers =
      std::min<unsigned>(runtime.run(second).cpu_workers, tbb::this_task_arena::max_concurrency());
  std::atomic<unsigned> held{0};
  std::latch release(1);
  Scripted blocker{{.tasks = 1000}, [&](const Claim&) {
                     ++held;
                     held.notify_one();
                     release.wait();
                   }};
  yoke::Run first = runtime.launch(blocker);
  for (unsigned seen = held; seen < workers; seen = held) held.wait(seen);
  EXPECT_EQ(runtime.run(second).tasks.cpu, 1000);
  release.count_down();
  EXPECT_EQ(first.finish().tasks.cpu, 1000);
}

TEST(Tbb, ALimitOfOneThreadKeepsARunOnItsCaller) {
  const tbb::global_control one(tbb::global_control::max_allowed_parallelism, 1);
  Runtime runtime(options_for(Rig::none));
  std::atomic<int> strays{0};
  Scripted job{{.tasks = 200, .max_claim = 1},
               [&, caller = std::this_thread::get_id()](const Claim&) {
                 strays += std::this_thread::get_id() != caller ? 1 : 0;
                 std::this_thread::sleep_for(std::chrono::microseconds(100));
               }};
  EXPECT_EQ(runtime.run(job).tasks.cpu, 200);
  EXPECT_EQ(strays, 0);
}

TEST(Tbb, EveryWorkerComesToEachRunWhetherItHasLingeredOrLeft) {
  for (const CpuBackend backend : {CpuBackend::tbb, CpuBackend::threads}) {
    Runtime runtime(options_for(Rig::none, backend));
    Scripted probe{{.tasks = 1000}};
    const unsigned workers =
        std::min<unsigned>(runtime.run(probe).cpu_workers, tbb::this_task_arena::max_concurrency());
    for (int pause = 0; pause < 400; ++pause) {
      std::latch all(workers);
      Scripted meeting{{.tasks = workers, .max_claim = 1},
                       [&](const Claim&) { all.arrive_and_wait(); }};
      ASSERT_EQ(runtime.run(meeting).tasks.cpu, workers);
      std::this_thread::sleep_for(std::chrono::microseconds(pause / 2));
    }
  }
}

TEST(Tbb, AStreamOfShortRunsDoesNotKeepTheWorkersFromAnother) {
  for (const CpuBackend backend : {CpuBackend::tbb, CpuBackend::threads}) {
    if (tbb::this_task_arena::max_concurrency() < 2) continue;
    Runtime runtime({.threads = 2, .cpu_backend = backend, .devices = Devices::none()});
    Scripted brief{{.tasks = 2}};
    runtime.run(brief);
    const std::jthread stream([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) runtime.run(brief);
    });
    std::latch both(2);
    Scripted meeting{{.tasks = 2, .max_claim = 1}, [&](const Claim&) { both.arrive_and_wait(); }};
    EXPECT_EQ(runtime.run(meeting).tasks.cpu, 2);
  }
}

TEST(Tbb, ARunStaysInTheCallersArena) {
  Runtime runtime(options_for(Rig::none));
  std::atomic<int> strays{0};
  Scripted job{{.tasks = 1000}, [&](const Claim&) {
                 strays += tbb::this_task_arena::max_concurrency() != 1 ? 1 : 0;
               }};
  tbb::task_arena arena(1);
  arena.execute([&] { runtime.run(job, {.callers_arena = true}); });
  EXPECT_EQ(strays, 0);

  Runtime on_threads(options_for(Rig::none, CpuBackend::threads));
  EXPECT_THAT(on_threads.supports(job, {.callers_arena = true}).obstacle, HasSubstr("tbb"));
}

}  // namespace
}  // namespace yoke::test

// The step-by-step API. A latch holds one side back, so no test depends on timing.
#include <gmock/gmock.h>

#include <atomic>
#include <latch>

#include "runtime/core/scripted.hpp"
#include "support/rig.hpp"

namespace yoke::test {
namespace {

struct SyncLog : Observer {
  void on_begin(const Region& /*region*/) override { events.emplace_back("begin"); }
  void on_sync(SyncPoint point) override { events.emplace_back(name(point)); }
  void on_end(const Report& /*report*/) override { events.emplace_back("end"); }
  std::vector<std::string> events;
};

class Steps : public testing::Test {
 protected:
  /// The CPU has tasks 0 to 3, and the GPU 4 to 9.
  yoke::Run launch_holding(Side held) {
    job.body = [this, held](const Claim& claim) {
      if ((claim.tasks().begin < 4) == (held == Side::cpu)) release.wait();
      ran += claim.tasks().size();
    };
    return runtime.launch(job, {.policy = Policy::static_split, .alpha = 0.4, .observers = {&log}});
  }

  Runtime runtime{options_for(Rig::emulated)};
  Scripted job{{.tasks = 10}};
  std::latch release{1};
  std::atomic<std::uint64_t> ran{0};
  SyncLog log;
};

TEST_F(Steps, JoiningTheCpuSaysNothingOfTheGpu) {
  yoke::Run run = launch_holding(Side::gpu);
  run.wait_cpu();
  EXPECT_EQ(run.progress().cpu, 4);
  EXPECT_EQ(run.progress().gpu, 0);
  release.count_down();
  const Report report = run.finish();
  EXPECT_EQ(report.tasks.gpu, 6);
  EXPECT_GT(report.gpu_end_seconds, report.cpu_end_seconds);
  EXPECT_THAT(log.events, testing::ElementsAre("begin", "after-launch", "after-cpu-join",
                                               "after-gpu-sync", "after-both", "end"));
}

TEST_F(Steps, DrainingTheGpuSaysNothingOfTheCpu) {
  yoke::Run run = launch_holding(Side::cpu);
  run.wait_gpu();
  run.wait_gpu();
  EXPECT_EQ(run.progress().cpu, 0);
  EXPECT_EQ(run.progress().gpu, 6);
  release.count_down();
  const Report report = run.finish();
  EXPECT_GT(report.cpu_end_seconds, report.gpu_end_seconds);
  EXPECT_EQ(run.finish().seconds, report.seconds);
  EXPECT_THAT(log.events, testing::ElementsAre("begin", "after-launch", "after-gpu-sync",
                                               "after-cpu-join", "after-both", "end"));
}

TEST_F(Steps, DroppingTheHandleFinishesTheRun) {
  {
    const yoke::Run run = launch_holding(Side::gpu);
    release.count_down();
  }
  EXPECT_EQ(ran, 10);
  EXPECT_EQ(log.events.back(), "end");
}

TEST_F(Steps, AFailureIsThrownByFinishAndNeverHiddenByADroppedHandle) {
  job.body = [](const Claim&) { throw std::range_error("no good"); };
  yoke::Run run = runtime.launch(job, {.policy = Policy::cpu, .observers = {&log}});
  run.wait_cpu();
  EXPECT_THROW(run.finish(), std::range_error);
  EXPECT_THROW(run.finish(), std::range_error);
  EXPECT_THAT(log.events, testing::Not(testing::Contains("after-both")));
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(static_cast<void>(runtime.launch(job, {.policy = Policy::cpu})), "no good");
  std::stop_source stop;
  stop.request_stop();
  static_cast<void>(runtime.launch(job, {.policy = Policy::cpu, .stop = stop.get_token()}));
}

TEST_F(Steps, AFinishedHandleKeepsNoMemoryPinned) {
  auto buffer = std::make_optional<Buffer<char>>(runtime, 100);
  job.its_plan.shared = {bytes_of(*buffer)};
  yoke::Run run = runtime.launch(job, {.policy = Policy::cpu});
  EXPECT_EQ(run.finish().memory, Memory::pinned);
  buffer.reset();
  // The job's bodies never touch the memory, so only its address is looked up.
  EXPECT_EQ(runtime.run(job, {.policy = Policy::cpu}).memory, Memory::pageable);
}

TEST_F(Steps, HandlesOverlapAndOutliveTheirRuntime) {
  const std::vector<std::uint64_t> ones(1000, 1);
  Adder first{ones};
  Adder second{ones};
  std::vector<yoke::Run> runs;
  {
    Runtime brief(options_for(Rig::emulated));
    runs.push_back(brief.launch(first, {.policy = Policy::dynamic}));
    runs.push_back(brief.launch(second, {.policy = Policy::gpu}));
  }
  runs[1].finish();
  runs[0].finish();
  EXPECT_EQ(first.total, 1000);
  EXPECT_EQ(second.total, 1000);
}

}  // namespace
}  // namespace yoke::test

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <latch>

#include "runtime/compose/programs.hpp"
#include "support/coverage.hpp"
#include "support/rig.hpp"
#include "yoke/stats.hpp"

namespace yoke::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr std::uint32_t endless = 4'000'000'000;

class Rounds : public OnDevice {};
YOKE_ON_EACH_DEVICE(Rounds);

TEST_P(Rounds, EachItemCountsOnceUnderEveryPolicyAndAgainInALaterRun) {
  Tree tree(runtime, 3000, 3);
  const WorkloadRef search = tree.rounds();
  for (RunOptions run : std::vector<RunOptions>{{},
                                                {.policy = Policy::gpu},
                                                {.policy = Policy::dynamic},
                                                {.alpha = 0.4},
                                                {.policy = Policy::cpu},
                                                {.policy = Policy::gpu, .blocks = 1}}) {
    Coverage coverage;
    run.observers = {&coverage};
    tree.reset();
    const Report report = runtime.run(search, run);
    EXPECT_TRUE(tree.right()) << name(run.policy);
    EXPECT_EQ(report.parts, tree.depth());
    coverage.expect_each_task_once(report);
    if (run.policy == Policy::automatic) continue;
    EXPECT_EQ(report.tasks.gpu != 0, run.policy != Policy::cpu);
    EXPECT_EQ(report.tasks.cpu != 0, run.policy != Policy::gpu);
  }
}

TEST_P(Rounds, AFullQueueGrowsAndNoItemIsLostOrCountedTwice) {
  for (const Policy policy : {Policy::gpu, Policy::dynamic, Policy::automatic}) {
    Tree tree(runtime, 200'000, 50);
    const WorkloadRef search = tree.rounds({.task_size = 64, .gpu_from = 10});
    EXPECT_GT(runtime.run(search, {.policy = policy}).parts, tree.depth()) << "none overflowed";
    EXPECT_TRUE(tree.right()) << name(policy);
    tree.reset();
    EXPECT_EQ(runtime.run(search, {.policy = Policy::gpu}).tasks.cpu, 0);
    EXPECT_TRUE(tree.right()) << name(policy);
  }
}

TEST_P(Rounds, TheWorkMovesAtTheGivenSizeAndComesBack) {
  Tree tree(runtime, 1 + 10 + 100 + 1000 + 5, 10);
  const Report report = runtime.run(tree.rounds({.task_size = 1, .gpu_from = 100}));
  EXPECT_TRUE(tree.right());
  EXPECT_EQ(report.tasks.gpu, 1100);
  EXPECT_EQ(report.tasks.cpu, 16);
}

TEST_P(Rounds, ValuesStayOnTheGpuFromRoundToRound) {
  const auto moved = [&](std::uint32_t rounds) {
    Tree chain(runtime, rounds, 1);
    const LinkBytes link = runtime.run(chain.rounds(), {.policy = Policy::gpu}).link;
    EXPECT_TRUE(chain.right());
    return std::pair(link.to_gpu, link.from_gpu);
  };
  EXPECT_EQ(moved(2), moved(100));
}

TEST_P(Rounds, DataInGpuMemoryKeepsEveryRoundThere) {
  Tree tree(runtime, 3000, 3);
  DeviceBuffer<std::uint32_t> weights(runtime, tree.weights.size());
  weights.upload(tree.weights.host());
  tree.weights_use = read_all(weights);
  EXPECT_EQ(runtime.run(tree.rounds()).tasks.cpu, 0);
  EXPECT_TRUE(tree.right());
}

TEST_P(Rounds, WorkThatNeverEndsIsCancelledAndTheWorkloadRunsAgain) {
  Tree chain(runtime, endless, 1);
  const WorkloadRef search = chain.rounds();
  for (const Policy policy : {Policy::cpu, Policy::gpu, Policy::dynamic}) {
    EXPECT_THAT(
        thrown_by<Cancelled>([&] { runtime.run(search, {.policy = policy, .timeout = 30ms}); }),
        HasSubstr("timeout"));
    std::stop_source stop;
    yoke::Run run = runtime.launch(search, {.policy = policy, .stop = stop.get_token()});
    while (run.progress().total < 3) std::this_thread::yield();
    EXPECT_THROW(runtime.run(search), InvalidArgument);
    stop.request_stop();
    EXPECT_THROW(run.finish(), Cancelled);
  }
}

TEST_P(Rounds, StatsSeeOneRegionThatIsCompleteOnlyAtItsEnd) {
  Tree tree(runtime, 3000, 3);
  std::vector<StatsDump> dumps;
  Stats stats({.sinks = {[&](const StatsDump& dump) { dumps.push_back(dump); }},
               .points = {.dump_at = {SyncPoint::after_launch, SyncPoint::after_both}},
               .logger = runtime.logger()});
  const Report report =
      runtime.run(tree.rounds({.task_size = 8, .gpu_from = 50}), {.observers = {&stats}});
  ASSERT_EQ(dumps.size(), 2);
  EXPECT_FALSE(dumps[0].complete);
  EXPECT_TRUE(dumps[1].complete);
  EXPECT_EQ(dumps[1].at("yoke.roi.tasks"), report.tasks.total);
  EXPECT_EQ(dumps[1].at("yoke.tasks::cpu"), report.tasks.cpu);
  EXPECT_EQ(dumps[1].at("yoke.tasks::gpu"), report.tasks.gpu);
  EXPECT_EQ(dumps[1].at("yoke.link.from_gpu"), report.link.from_gpu);
  EXPECT_GT(report.link.from_gpu, 0);
}

TEST(RoundsOnAFaultyGpu, TheCpuRedoesWhatOnlyTheGpuHad) {
  for (const char* fault : {"launch", "open", "harvest", "fetch"}) {
    for (const Policy policy : {Policy::automatic, Policy::dynamic, Policy::gpu}) {
      std::atomic<int> left = 4;
      Runtime runtime(options_for({{.on_step = [&](std::string_view step) {
        if (step == fault && --left <= 0) throw Error("sabotage");
      }}}));
      Tree tree(runtime, 3000, 3);
      const WorkloadRef search = tree.rounds({.task_size = 8, .gpu_from = 2});
      if (policy == Policy::gpu) {
        EXPECT_THAT(thrown_by<Error>([&] { runtime.run(search, {.policy = policy}); }),
                    HasSubstr("sabotage"));
        continue;
      }
      EXPECT_NE(runtime.run(search, {.policy = policy}).gpus.at(0).failure, "");
      EXPECT_LE(left, 0);
      EXPECT_TRUE(tree.right()) << fault << ", " << name(policy);
    }
  }
}

TEST(RoundsBesideAnotherRun, TheyDoNotWaitForItsGpu) {
  std::atomic<int> launches = 0;
  std::atomic<bool> started = false;
  std::latch held(1);
  std::promise<void> searched;
  std::future<void> other;
  std::function<void()> start_other;
  Runtime runtime(options_for({{.on_step = [&](std::string_view step) {
    // Between two rounds on the GPU, another run takes it and keeps it until the search has ended.
    if (step == "fetch" && launches == 2 && !started.exchange(true)) start_other();
    if (step != "launch" || ++launches != 3) return;
    held.count_down();
    searched.get_future().wait();
  }}}));
  Tree tree(runtime, 3000, 3);
  start_other = [&] {
    other = std::async(std::launch::async, [&] {
      for_each(runtime, {0, 1}, [](std::uint64_t) {}, {.policy = Policy::gpu});
    });
    held.wait();
  };
  const Report report = runtime.run(tree.rounds({.task_size = 1, .gpu_from = 0}));
  searched.set_value();
  other.get();
  EXPECT_TRUE(tree.right());
  EXPECT_EQ(report.tasks.gpu, 1 + 3);
}

TEST_P(Rounds, NeedNoRoomOnTheGpu) {
  RuntimeOptions options = options_for(GetParam());
  for (const std::uint64_t budget : {0, 30'000}) {
    options.gpu_memory = budget;
    Runtime limited(options);
    for (const Policy policy : {Policy::gpu, Policy::dynamic}) {
      Tree tree(limited, 3000, 3);
      EXPECT_GT(limited.run(tree.rounds(), {.policy = policy}).tasks.gpu, 0);
      EXPECT_TRUE(tree.right()) << budget << ", " << name(policy);
    }
  }
}

TEST_P(Rounds, ASumShowsWhatEarlierRoundsAndTheCallerPutInIt) {
  for (const Policy policy : {Policy::cpu, Policy::gpu, Policy::dynamic}) {
    std::vector<std::uint64_t> sums{100, 0, 1, 0};
    const std::uint32_t first = 0;
    runtime.run(running_sums(first, sums), {.policy = policy});
    EXPECT_THAT(sums, testing::ElementsAre(100, 100, 101, 101)) << name(policy);
  }
}

TEST(RoundsThatWriteThroughAPointer, AreNotRunTwice) {
  Runtime runtime(options_for(Rig::emulated));
  Buffer<int> calls(runtime, 1);
  const std::vector<int> first{0};
  const auto flood = [count = calls.data()](int item, Queue<int> next) {
    if (item != 0) return;
    ++*count;
    for (int child = 1; child < 10'000; ++child) next.push(child);
  };
  EXPECT_THAT(
      thrown_by<Error>([&] { runtime.run(rounds(first, uses(), flood), {.policy = Policy::gpu}); }),
      HasSubstr("holds a pointer"));
  EXPECT_EQ(calls[0], 1);
  EXPECT_EQ(runtime.run(rounds(first, uses(), flood), {.policy = Policy::dynamic}).tasks.gpu, 0);
  EXPECT_EQ(calls[0], 2);
}

TEST(RoundsWithNoGpu, TheyRunOnTheCpuUnlessToldOtherwise) {
  Runtime runtime(options_for(Rig::none));
  Tree tree(runtime, 3000, 3);
  EXPECT_EQ(runtime.run(tree.rounds({.gpu_from = 0})).device, "none");
  EXPECT_TRUE(tree.right());
  tree.reset();
  runtime.run(tree.rounds(), {.alpha = 1});
  EXPECT_TRUE(tree.right());
  EXPECT_FALSE(runtime.supports(tree.rounds(), {.policy = Policy::gpu}));
  EXPECT_THROW(runtime.run(tree.rounds(), {.policy = Policy::gpu}), Unsupported);
}

TEST(RoundsDeclarations, WhatCouldNotBeUndoneIsRefused) {
  std::vector<int> values(8);
  const std::vector<int> none;
  const auto body = [](int, Queue<int>, auto...) {};
  EXPECT_THAT(thrown_by<InvalidArgument>([&] { rounds(none, uses(update(values)), body); }),
              HasSubstr("only read_all and combine_into"));
  EXPECT_THAT(thrown_by<InvalidArgument>([&] {
                rounds(none, uses(read_all(values), combine_into(values, CombineRule::min)), body);
              }),
              HasSubstr("overlaps array 0"));
  EXPECT_THROW(rounds(none, uses(), body, {.task_size = 0}), InvalidArgument);
  Runtime runtime(options_for(Rig::none));
  EXPECT_EQ(runtime.run(rounds(none, uses(), body)).parts, 0);
}

}  // namespace
}  // namespace yoke::test

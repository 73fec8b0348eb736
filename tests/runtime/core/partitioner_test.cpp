// The partitioner drives a run of made-up rates, on a made-up clock.
#include "schedule/partitioner.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

namespace yoke::detail {
namespace {

struct Speeds {
  double cpu;  ///< Tasks a second, for all workers together.
  double gpu;
};

/// The length of a simulated run, over the least that the two sides could take together.
/// The speeds change to `later` when half of the tasks are done.
double slowdown(const Plan& plan, Rates learned, Speeds first, Speeds later) {
  constexpr unsigned workers = 8;
  const Partitioner partitioner(plan, {Policy::automatic, 0.5, workers, 1, learned});
  const auto tasks = static_cast<double>(plan.tasks);
  const double ideal = tasks / 2 / (first.cpu + first.gpu) + tasks / 2 / (later.cpu + later.gpu);
  const double tick = ideal / 2000;

  struct Work {
    std::uint64_t tasks = 0;
    double progress = 0;

    bool is_done_after(double more) {
      progress += more;
      return progress >= static_cast<double>(tasks);
    }
  };
  std::array<Work, workers> claims{};
  std::deque<Work> leases;
  Snapshot now{.unclaimed = plan.tasks};
  const auto take = [&](std::uint64_t offered) {
    offered = std::min(offered, now.unclaimed);
    now.unclaimed -= offered;
    return Work{offered};
  };
  double& clock = now.cpu.seconds;
  while (now.cpu.done + now.gpu.done < plan.tasks && clock < 100 * ideal) {
    const Speeds speeds = 2 * (now.cpu.done + now.gpu.done) < plan.tasks ? first : later;
    while (leases.size() < lease_slots) {
      const Work lease = take(partitioner.gpu_lease(now, plan.tasks / 64));
      if (lease.tasks == 0) break;
      now.backlog += lease.tasks;
      leases.push_back(lease);
    }
    if (!leases.empty() && leases.front().is_done_after(speeds.gpu * tick)) {
      now.gpu = {now.gpu.done + leases.front().tasks, clock + tick};
      now.backlog -= leases.front().tasks;
      leases.pop_front();
    }
    for (Work& claim : claims) {
      if (claim.tasks == 0) claim = take(partitioner.cpu_claim(now));
      if (claim.is_done_after(speeds.cpu / workers * tick)) {
        now.cpu.done += std::exchange(claim, {}).tasks;
      }
    }
    clock += tick;
  }
  return now.cpu.seconds / ideal;
}

Plan streaming() { return {.tasks = 8192, .task_bytes = 64 << 10}; }

TEST(Partitioner, TheSidesEndTogetherWhateverTheirSpeeds) {
  for (const Speeds speeds : {Speeds{1, 1}, Speeds{1, 5}, Speeds{5, 1}, Speeds{10, 1}}) {
    EXPECT_LT(slowdown(streaming(), {}, speeds, speeds), 1.08) << speeds.cpu << ":" << speeds.gpu;
  }
}

TEST(Partitioner, WrongLearnedRatesAreSoonOutweighed) {
  EXPECT_LT(slowdown(streaming(), {.cpu = 5, .gpu = 1}, {1, 5}, {1, 5}), 1.1);
  EXPECT_LT(slowdown(streaming(), {.cpu = 1, .gpu = 5}, {5, 1}, {5, 1}), 1.1);
}

TEST(Partitioner, ASideThatSlowsDownMidRunGetsLess) {
  EXPECT_LT(slowdown(streaming(), {2, 2}, {2, 2}, {1, 2}), 1.08);
  EXPECT_LT(slowdown(streaming(), {2, 2}, {2, 2}, {2, 1}), 1.08);
}

TEST(Partitioner, AWorkerIsRefusedATaskThatTheGpuWouldOutrun) {
  const Partitioner partitioner({.tasks = 100},
                                {Policy::automatic, 0.5, 4, 1, {.cpu = 4, .gpu = 1000}});
  EXPECT_EQ(partitioner.cpu_claim({.unclaimed = 50, .backlog = 50}), 0);
  // With the GPU idle, nobody else might take it.
  EXPECT_EQ(partitioner.cpu_claim({.unclaimed = 50, .backlog = 0}), 1);
}

TEST(Partitioner, AFirstClaimIsAThirdOfWhatAWorkerIsLikelyToGet) {
  const Partitioner partitioner({.tasks = 256, .task_bytes = 64 << 10},
                                {Policy::automatic, 0.5, 4, 1, {.cpu = 1, .gpu = 3}});
  EXPECT_EQ(partitioner.cpu_claim({.unclaimed = 256}), 256 / 4 / 4 / 3 + 1);
}

TEST(Partitioner, OnlyASampleIsStagedWhileThatTakesLongerThanTheTask) {
  const Partitioner partitioner(streaming(), {Policy::automatic, 0.5, 4, 1});
  const auto lease = [&](double staging_cost, std::uint64_t since_lease) {
    return partitioner.gpu_lease(
        {.unclaimed = 4096, .staging_cost = staging_cost, .since_lease = since_lease}, 16);
  };
  EXPECT_EQ(lease(0, 0), 16);
  EXPECT_EQ(lease(0.5, 0), 16);
  EXPECT_EQ(lease(1.5, 400), 0);
  EXPECT_EQ(lease(1.5, 500), 16);
}

TEST(Partitioner, CostlyClaimsComeOneToAWorker) {
  const Plan plan{.tasks = 1000, .costly_claims = true};
  EXPECT_EQ(Partitioner(plan, {Policy::cpu, 1, 3, 0}).cpu_claim({.unclaimed = 1000}), 334);
  EXPECT_EQ(Partitioner(plan, {Policy::static_split, 0.25, 5, 1}).cpu_claim({.unclaimed = 50}), 50);
}

TEST(Partitioner, DynamicLeasesLeaveTasksForTheCpu) {
  const Partitioner partitioner(streaming(), {Policy::dynamic, 0.5, 4, 1});
  EXPECT_EQ(partitioner.gpu_lease({.unclaimed = 8192}, 100), 100);
  EXPECT_LT(lease_slots * partitioner.gpu_lease({.unclaimed = 100}, 100), 100);
}

}  // namespace
}  // namespace yoke::detail

#include "schedule/partitioner.hpp"

#include <gtest/gtest.h>

namespace yoke::detail {
namespace {

Plan streaming() { return {.tasks = 8192, .task_bytes = 64 << 10}; }

Partitioner sharing(const Plan& plan, Costs known) {
  return {plan, {Policy::automatic, 0.5, 4, 1, known}};
}

TEST(Partitioner, AWorkerIsRefusedATaskThatTheGpuWouldOutrun) {
  const Partitioner partitioner = sharing({.tasks = 100}, {.cpu_task = 1, .gpu_task = 1e-3});
  EXPECT_EQ(partitioner.cpu_claim({.unclaimed = 50, .backlog = 50, .since_call = 0}), 0);
  // With the GPU idle, nobody else might take it.
  EXPECT_EQ(partitioner.cpu_claim({.unclaimed = 50, .backlog = 0, .since_call = 0}), 1);
}

TEST(Partitioner, AFirstClaimIsAThirdOfWhatAWorkerIsLikelyToGet) {
  const Partitioner partitioner =
      sharing({.tasks = 256, .task_bytes = 64 << 10}, {.cpu_task = 12, .gpu_task = 1});
  EXPECT_EQ(partitioner.cpu_claim({.unclaimed = 256, .since_call = 0}), 256 / 4 / 4 / 3 + 1);
}

TEST(Partitioner, ClaimsGrowFromOneTaskWhileItsTimeIsUnknown) {
  const Partitioner partitioner = sharing({.tasks = 1 << 20, .task_bytes = 4}, {});
  EXPECT_EQ(partitioner.cpu_claim({.unclaimed = 1 << 20}), 1);
  EXPECT_EQ(partitioner.cpu_claim({.unclaimed = 1 << 19, .cpu = {.done = 1600}}), 101);
}

TEST(Partitioner, ALeaseMustEndBeforeTheCpuWouldHaveWithoutIt) {
  const Partitioner partitioner = sharing({.tasks = 1000}, {.cpu_task = 4, .gpu_task = 10});
  EXPECT_EQ(partitioner.gpu_lease({.unclaimed = 41, .backlog = 3}, 1), 1);
  EXPECT_EQ(partitioner.gpu_lease({.unclaimed = 39, .backlog = 3}, 1), 0);
}

TEST(Partitioner, ALeaseMustAlsoBeStagedInThatTime) {
  const Partitioner partitioner = sharing({.tasks = 1000}, {.cpu_task = 4, .gpu_task = 0.5});
  EXPECT_EQ(partitioner.gpu_lease({.unclaimed = 40, .staging_task = 2}, 64), 16);
  EXPECT_EQ(partitioner.gpu_lease({.unclaimed = 40, .staging_task = 3}, 64), 0);
}

TEST(Partitioner, OnlyASampleIsStagedWhileThatTakesLongerThanTheTask) {
  const Partitioner partitioner = sharing(streaming(), {.cpu_task = 1, .gpu_task = 1});
  const auto lease = [&](double staging_task, std::uint64_t since_lease) {
    return partitioner.gpu_lease({.unclaimed = 4096,
                                  .cpu_task = 1,
                                  .staging_task = staging_task,
                                  .since_lease = since_lease},
                                 16);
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

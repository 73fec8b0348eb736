#include "schedule/dispatcher.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace yoke::detail {
namespace {

/// A worker runs a claim and stages a lease in turn, as far as it may. A task takes 1 to run, and
/// `staging(n)` to stage in the nth lease.
int leases_staged(const std::function<double(int)>& staging) {
  const Plan plan{.tasks = 16384, .task_bytes = 64 << 10};
  const Participants participants{.policy = Policy::automatic,
                                  .workers = 1,
                                  .gpus = 1,
                                  .known = {.cpu_task = 1, .gpu_task = 1}};
  Progress progress(plan, participants, [] { return 0; });
  progress.gpus_called();
  Dispatcher dispatcher(plan, participants, progress);
  const auto spend = [&](Activity::Kind kind, Range tasks, double seconds) {
    progress.worker_spent(kind, tasks, seconds * static_cast<double>(tasks.size()));
  };
  int leases = 0;
  while (!dispatcher.cpu_exhausted()) {
    spend(Activity::Kind::work, dispatcher.claim_for_cpu(), 1);
    const Range lease = dispatcher.claim_for_gpu(0, {.moved = 16});
    if (lease.empty()) continue;
    spend(Activity::Kind::staging, lease, staging(leases++));
    progress.gpu_finished(0, lease);
  }
  return leases;
}

TEST(Dispatcher, FeedsTheGpuOnlyWhileStagingIsQuickerThanRunning) {
  EXPECT_GT(leases_staged([](int) { return 0.5; }), 300);
  EXPECT_NEAR(leases_staged([](int) { return 2; }), 32, 1);
  EXPECT_LT(leases_staged([](int lease) { return lease < 100 ? 0.5 : 2; }), 150);
  EXPECT_GT(leases_staged([](int lease) { return lease < 4 ? 2 : 0.5; }), 250);
}

TEST(Dispatcher, OneSlowCopyChangesNothing) {
  EXPECT_EQ(leases_staged([](int lease) { return lease == 1 ? 40 : 0.5; }),
            leases_staged([](int) { return 0.5; }));
}

TEST(Dispatcher, WhatTheGpusLeaveIsSharedAmongAllTheWorkers) {
  const Plan plan{.tasks = 64, .costly_claims = true};
  const Participants participants{.policy = Policy::gpu, .gpus = 1};
  Progress progress(plan, participants, [] { return 0; });
  Dispatcher dispatcher(plan, participants, progress);
  dispatcher.reopen_for_cpu(4);
  EXPECT_EQ(dispatcher.claim_for_cpu().size(), 16);
}

}  // namespace
}  // namespace yoke::detail

#include "core/dispatcher.hpp"

#include <gtest/gtest.h>

namespace yoke::detail {
namespace {

/// A worker runs a claim and stages a lease in turn, as far as it may. Its times are made up.
double gpu_share(double seconds_to_stage, double seconds_to_run) {
  const Plan plan{.tasks = 16384, .task_bytes = 64 << 10};
  Dispatcher dispatcher(
      plan, {.policy = Policy::automatic, .workers = 1, .gpus = 1, .weighs_staging = true},
      Clock::now());
  const auto spend = [&](Activity::Kind kind, Range tasks, double seconds) {
    dispatcher.worker_spent(kind, tasks, seconds * static_cast<double>(tasks.size()));
  };
  std::uint64_t staged = 0;
  while (!dispatcher.exhausted(Side::cpu)) {
    spend(Activity::Kind::work, dispatcher.claim_for_cpu(), seconds_to_run);
    const Range lease = dispatcher.claim_for_gpu(0, 16);
    spend(Activity::Kind::staging, lease, seconds_to_stage);
    staged += lease.size();
  }
  return static_cast<double>(staged) / static_cast<double>(plan.tasks);
}

TEST(Dispatcher, FeedsTheGpuOnlyWhileStagingIsQuickerThanRunning) {
  EXPECT_GT(gpu_share(1, 2), 0.3);
  EXPECT_NEAR(gpu_share(2, 1), 1.0 / 32, 0.005);
}

}  // namespace
}  // namespace yoke::detail

// Favouring a side for whole batches, on made-up times.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "schedule/cost_model.hpp"

namespace yoke::detail {
namespace {

/// A letter for the choice in each batch, as a pipeline asks for it: b where its runs are free, or
/// else the favoured side's.
std::string ways(CostModel& model, double free, double gpu, double cpu, int batches) {
  const Plan plan{.tasks = 16};
  std::string letters;
  for (int batch = 0; batch < batches; ++batch) {
    const Advice advice = model.advise_batch(plan);
    const Choice choice = advice.decision.choice;
    const double seconds = choice == Choice::both ? free : choice == Choice::gpu ? gpu : cpu;
    model.learn(advice, {.seconds = seconds, .used_gpus = choice != Choice::cpu});
    letters += name(choice).front();
  }
  return letters;
}

TEST(BatchChoice, ASideIsFavouredOnlyWhereThatIsQuicker) {
  for (const auto& [free, gpu, cpu, letter] :
       {std::tuple{9e-3, 3e-3, 6e-3, 'g'}, {9e-3, 6e-3, 3e-3, 'c'}, {3e-3, 6e-3, 9e-3, 'b'}}) {
    CostModel model;
    const std::string letters = ways(model, free, gpu, cpu, 100);
    EXPECT_EQ(letters.substr(0, 16), std::string(16, 'b'));
    EXPECT_EQ(letters.substr(20), std::string(80, letter)) << letters;
  }
}

TEST(BatchChoice, ALoserIsTriedAgainButSeldom) {
  CostModel model;
  const std::string letters = ways(model, 9e-3, 3e-3, 6e-3, 2000);
  EXPECT_GT(std::ranges::count(letters, 'g'), 1940);
  EXPECT_GT(std::ranges::count(ways(model, 1e-3, 3e-3, 6e-3, 1000).substr(500), 'b'), 480);
}

TEST(FavouredSide, IsHeededUnlessItIsFarBehind) {
  for (const auto& [on_gpu, expected] : {std::pair{15e-3, Choice::gpu}, {100e-3, Choice::cpu}}) {
    CostModel model;
    const Plan plan{.tasks = 1000, .task_bytes = 64 << 10};
    Prospect job{.plan = &plan, .workers = 16, .favoured = Side::gpu};
    EXPECT_EQ(model.advise(job).decision.choice, Choice::cpu) << "a first run calls for help";
    job.favoured.reset();
    for (int run = 0; run < 20; ++run) {
      const Advice advice = model.advise(job);
      const bool alone = advice.decision.choice == Choice::cpu;
      model.learn(advice, {.seconds = alone ? 10e-3 : on_gpu,
                           .costs = {.cpu_task = 160e-6, .gpu_task = alone ? 0 : on_gpu / 1000},
                           .used_gpus = !alone});
    }
    EXPECT_EQ(model.advise(job).decision.choice, Choice::cpu);
    job.favoured = Side::gpu;
    EXPECT_EQ(model.advise(job).decision.choice, expected);
  }
}

/// The advice for a job that has always taken `seconds` on the CPU, and twice that elsewhere.
Advice advice_after_runs_of(double seconds, Side favoured) {
  CostModel model;
  static const Plan plan{.tasks = 1, .task_bytes = 64};
  for (int run = 0; run < 20; ++run) {
    const Advice advice = model.advise({.plan = &plan});
    const bool alone = advice.decision.choice == Choice::cpu;
    model.learn(advice, {.seconds = alone ? seconds : 2 * seconds,
                         .costs = {.cpu_task = seconds},
                         .used_gpus = !alone});
  }
  return model.advise({.plan = &plan, .favoured = favoured});
}

TEST(FavouredSide, SendsNoJobThatIsShorterThanALaunchToTheGpu) {
  EXPECT_EQ(advice_after_runs_of(5e-6, Side::gpu).decision.choice, Choice::cpu);
  EXPECT_EQ(advice_after_runs_of(200e-6, Side::gpu).decision.choice, Choice::gpu);
}

TEST(FavouredSide, LeavesALongJobOnTheCpuItsCallForHelp) {
  EXPECT_TRUE(advice_after_runs_of(1, Side::cpu).on_call);
}

}  // namespace
}  // namespace yoke::detail

// The choice of a side for each round, on made-up machines, against the best that any could do.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "schedule/cost_model.hpp"

namespace yoke::detail {
namespace {

/// Asks the cost model as rounds() does.
struct RoundChooser {
  CostModel model;
  Home home;
  Plan plan{.task_bytes = 4};

  /// Chooses a side, and says that the round took `seconds(side)` there.
  template <class Seconds>
  Side run(std::uint64_t items, double workers, Side from, bool cold, Seconds seconds) {
    plan.tasks = items;
    if (std::exchange(home.side, from) != from) home.move = {};
    const Advice advice =
        model.advise({.plan = &plan, .workers = workers, .cold = cold, .home = &home});
    const Side side = advice.decision.choice == Choice::cpu ? Side::cpu : Side::gpu;
    model.learn(advice, {.seconds = seconds(side), .used_gpus = side == Side::gpu});
    return side;
  }
};

struct RoundMachine {
  double cpu_item = 100e-9;
  double gpu_item = 0.3e-9;
  double gpu_latency = 40e-6;
  double move = 300e-6;

  static double workers(std::uint64_t items) {
    return static_cast<double>(std::min<std::uint64_t>(task_count(items, 512), 16));
  }
  [[nodiscard]] double seconds(Side side, std::uint64_t items) const {
    const auto count = static_cast<double>(items);
    return side == Side::cpu ? 2e-6 + count * cpu_item / workers(items)
                             : gpu_latency + count * gpu_item;
  }

  [[nodiscard]] double oracle(const std::vector<std::uint64_t>& rounds) const {
    double on_cpu = 0;
    double on_gpu = move;
    for (const std::uint64_t items : rounds) {
      const double cpu = std::min(on_cpu, on_gpu + move) + seconds(Side::cpu, items);
      on_gpu = std::min(on_gpu, on_cpu + move) + seconds(Side::gpu, items);
      on_cpu = cpu;
    }
    return std::min(on_cpu, on_gpu + move);
  }

  double search(RoundChooser& model, const std::vector<std::uint64_t>& rounds) const {
    double total = 0;
    Side side = Side::cpu;
    for (const std::uint64_t items : rounds) {
      const auto time_on = [&](Side chosen) { return seconds(chosen, items); };
      const Side from = std::exchange(side, model.run(items, workers(items), side, false, time_on));
      if (side != from) model.home.move_seconds.add(move);
      total += time_on(side) + (side != from ? move : 0);
    }
    return total + (side == Side::gpu ? move : 0);
  }
};

/// It widens by `step` in each round, up to `widest`, and narrows again.
std::vector<std::uint64_t> frontier(std::uint64_t step, std::uint64_t widest) {
  std::vector<std::uint64_t> rounds;
  for (std::uint64_t items = 1; items < 2 * widest; items += step)
    rounds.push_back(std::min(items, 2 * widest - items));
  return rounds;
}

TEST(RoundChoice, IsCloseToTheOracleFromTheThirdSearch) {
  const std::vector<std::uint64_t> wide{1, 16, 256, 4096, 65'000, 1'000'000, 5'000'000, 90'000, 3};
  for (const RoundMachine machine :
       {RoundMachine{}, RoundMachine{.gpu_item = 50e-9}, RoundMachine{.cpu_item = 2e-6},
        RoundMachine{.gpu_latency = 1e-3}, RoundMachine{.move = 50e-3}}) {
    for (const auto& rounds : {frontier(4, 1000), frontier(100, 100'000), wide}) {
      RoundChooser model;
      for (int search = 0; search < 2; ++search) machine.search(model, rounds);
      // It cannot know that a round will be the last wide one, so it may lose one move each way.
      EXPECT_LE(machine.search(model, rounds), 1.05 * machine.oracle(rounds) + 4 * machine.move);
    }
  }
}

TEST(RoundChoice, ANarrowFrontierNeverLeavesTheCpu) {
  const RoundMachine machine;
  RoundChooser model;
  const std::vector<std::uint64_t> rounds = frontier(1, 300);
  for (int search = 0; search < 100; ++search)
    ASSERT_DOUBLE_EQ(machine.search(model, rounds), machine.oracle(rounds));
}

TEST(RoundChoice, CudaIsStartedOnlyOnceThatWouldHavePaid) {
  RoundChooser model;
  int rounds = 0;
  while (model.run(1'000'000, 16, Side::cpu, true, [](Side) { return 0.1; }) == Side::cpu) ++rounds;
  EXPECT_GE(rounds, 6);
  EXPECT_LE(rounds, 8);
}

}  // namespace
}  // namespace yoke::detail

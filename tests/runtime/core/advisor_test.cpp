#include "schedule/advisor.hpp"

#include <gtest/gtest.h>

namespace yoke::detail {
namespace {

class Advising : public testing::Test {
 protected:
  /// The seconds that the job takes with each choice.
  struct Costs {
    double cpu, both, gpu;
  };

  Advice advice() { return advisor.advise(plan, Memory::pinned, false, 50e-6); }

  /// Follows the advice for some runs, and counts those with `sides`.
  int runs_with(Sides sides, int runs, Costs costs) {
    int count = 0;
    for (int run = 0; run < runs; ++run) {
      const Sides chosen = advice().sides;
      const double seconds = chosen == Sides::cpu    ? costs.cpu
                             : chosen == Sides::both ? costs.both
                                                     : costs.gpu;
      const auto tasks = static_cast<double>(plan.tasks);
      advisor.learn(plan, Memory::pinned,
                    {chosen, seconds, {tasks / costs.cpu, tasks / costs.gpu}});
      count += chosen == sides ? 1 : 0;
    }
    return count;
  }

  Advisor advisor;
  Plan plan{.tasks = 4096, .task_bytes = 64 << 10};
};

TEST_F(Advising, AFirstJobIsSharedAtOnceOnlyIfItIsLargeAndPinned) {
  EXPECT_EQ(advice().sides, Sides::both);
  plan.tasks = 16;
  const Advice small = advice();
  EXPECT_EQ(small.sides, Sides::cpu);
  EXPECT_TRUE(small.standby);
}

TEST_F(Advising, SettlesOnTheFastestCrew) {
  const std::array<std::pair<Sides, Costs>, 3> machines{
      {{Sides::cpu, {1, 1.5, 4}}, {Sides::both, {2, 1, 1.9}}, {Sides::gpu, {3, 1.5, 1}}}};
  for (const auto& [fastest, costs] : machines) {
    plan.variant += "another";
    runs_with(fastest, 8, costs);
    EXPECT_GE(runs_with(fastest, 64, costs), 62);
  }
}

TEST_F(Advising, SoonRightsACloseVerdictOnACrewThatIsSlowToWake) {
  runs_with(Sides::gpu, 8, {3, 1.1, 1});
  Sides last = Sides::gpu;
  int shared = 0;
  for (int run = 0; run < 40; ++run) {
    const Costs costs{3, last == Sides::both ? 0.8 : 1.1, 1};
    last = advice().sides;
    shared += runs_with(Sides::both, 1, costs);
  }
  EXPECT_GE(shared, 20);
}

TEST_F(Advising, NeverTriesTheGpuOnAJobShorterThanALaunch) {
  plan.tasks = 2;
  EXPECT_EQ(runs_with(Sides::cpu, 100, {10e-6, 60e-6, 50e-6}), 100);
}

TEST_F(Advising, NeverTriesACpuThatIsFarTooSlow) {
  EXPECT_EQ(runs_with(Sides::cpu, 100, {100, 1, 1.01}), 0);
}

TEST_F(Advising, TriesTheCpuAloneWhenStagingKeptItFromComputing) {
  for (int run = 0; run < 4; ++run)
    advisor.learn(plan, Memory::pageable, {Sides::both, 1, {.cpu = 1, .gpu = 4095}});
  EXPECT_EQ(advisor.advise(plan, Memory::pageable, true, 50e-6).sides, Sides::cpu);
}

TEST_F(Advising, TriesTheGpuAloneOnAShortJobWhateverItsShare) {
  for (const Sides sides :
       {Sides::cpu, Sides::cpu, Sides::both, Sides::both, Sides::both, Sides::both}) {
    advisor.learn(plan, Memory::pinned, {sides, 200e-6, {.cpu = 4096 / 200e-6, .gpu = 0}});
  }
  EXPECT_EQ(advice().sides, Sides::gpu);
}

TEST_F(Advising, NeverTriesOneSideOfALongJobThatTheyShareEvenly) {
  EXPECT_EQ(runs_with(Sides::both, 100, {2, 1, 2}), 100);
}

TEST_F(Advising, OneOutlierChangesNothing) {
  runs_with(Sides::both, 8, {2, 1, 2});
  const Rates before = advice().rates;
  runs_with(Sides::both, 1, {100, 100, 100});
  const Advice after = advice();
  EXPECT_EQ(after.sides, Sides::both);
  EXPECT_EQ(after.rates.cpu, before.cpu);
  EXPECT_EQ(after.rates.gpu, before.gpu);
}

TEST_F(Advising, AChangeInTheWinnersTimeReopensTheQuestion) {
  runs_with(Sides::both, 8, {1.4, 1, 4});
  runs_with(Sides::cpu, 2, {0.5, 0.6, 4});
  EXPECT_GE(runs_with(Sides::cpu, 10, {0.5, 0.6, 4}), 7);
  EXPECT_EQ(advice().sides, Sides::cpu);
}

TEST_F(Advising, TheSwingsOfAShortJobReopenNothing) {
  runs_with(Sides::cpu, 8, {110e-6, 300e-6, 350e-6});
  for (const double cpu : {150e-6, 110e-6, 150e-6, 110e-6}) {
    EXPECT_EQ(runs_with(Sides::cpu, 10, {cpu, 300e-6, 350e-6}), 10);
  }
}

TEST_F(Advising, AShortJobThatTurnsLongReopensTheQuestion) {
  runs_with(Sides::cpu, 10, {4e-3, 7e-3, 40e-3});
  EXPECT_GT(runs_with(Sides::both, 4, {6.5e-3, 7e-3, 40e-3}), 0);
}

TEST_F(Advising, AShortJobRidesOutAFewSlowRunsAndFollowsALastingChange) {
  runs_with(Sides::cpu, 8, {110e-6, 140e-6, 500e-6});
  EXPECT_EQ(runs_with(Sides::cpu, 6, {200e-6, 140e-6, 500e-6}), 6);
  runs_with(Sides::both, 2, {200e-6, 140e-6, 500e-6});
  EXPECT_EQ(advice().sides, Sides::both);
}

TEST_F(Advising, KeepsTheGpuOnCallOnlyForALongJobThatItMightHelp) {
  const auto expected_after = [&](Costs costs) {
    plan.variant += "another";
    runs_with(Sides::cpu, 8, costs);
    EXPECT_EQ(advice().sides, Sides::cpu);
    return advice().standby.value_or(Standby{}).expected_seconds;
  };
  EXPECT_EQ(expected_after({1, 1.1, 4}), 1);
  EXPECT_EQ(expected_after({1, 2, 4}), std::nullopt);
  EXPECT_EQ(expected_after({1e-3, 1.1e-3, 4e-3}), std::nullopt);
}

TEST(Standby, CallsForHelpOnlyWhenLateAndWithEnoughLeft) {
  const Standby known{.join_seconds = 0.01, .expected_seconds = 1};
  EXPECT_FALSE(known.calls_for_help(0.55, 0.5, 0.55));
  EXPECT_TRUE(known.calls_for_help(0.65, 0.5, 0.65));
  EXPECT_FALSE(known.calls_for_help(1.5, 0.99, 0.015));
  EXPECT_TRUE(Standby{.join_seconds = 0.01}.calls_for_help(0.01, 0.1, 0.09));
}

TEST_F(Advising, FollowsALastingChangeAndItsEnd) {
  runs_with(Sides::both, 8, {2, 1, 2});
  runs_with(Sides::cpu, 4, {2, 3, 30});
  EXPECT_GE(runs_with(Sides::cpu, 10, {2, 3, 30}), 9);
  runs_with(Sides::both, 70, {2, 1, 2});
  EXPECT_GE(runs_with(Sides::both, 10, {2, 1, 2}), 9);
}

}  // namespace
}  // namespace yoke::detail

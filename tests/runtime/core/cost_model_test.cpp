// Policy::automatic on machines that are not at hand.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "simulator.hpp"

namespace yoke::test {
namespace {

Plan job_of(std::uint64_t mebibytes) { return {.tasks = mebibytes * 16, .task_bytes = 64 << 10}; }

/// The time of that many more runs, over the oracle's.
double regret(Simulator& simulator, const Plan& plan, int runs) {
  double taken = 0;
  double least = 0;
  for (int run = 0; run < runs; ++run) {
    least += simulator.oracle(plan);
    taken += simulator.run(plan).seconds;
  }
  return taken / least;
}

/// A letter for each run's choice.
std::string choices(Simulator& simulator, const Plan& plan, int runs, double idle = 0) {
  std::string letters;
  for (int run = 0; run < runs; ++run) letters += name(simulator.run(plan, idle).choice).front();
  return letters;
}

std::function<double(double)> steady(double load) {
  return [load](double) { return load; };
}

TEST(Simulated, FromTheThirdRunAutoIsWithinFivePercentOfAnOracle) {
  const std::map<std::string, Machine> machines{
      {"PCIe 5", {}},
      {"a GPU slower than the CPU", {.gpu_rates = {4e9}}},
      {"a GPU slower than one core", {.gpu_rates = {0.5e9}}},
      {"PCIe 3", {.gpu_rates = {12e9}}},
      {"a coherent link", {.gpu_rates = {400e9}, .memory_rate = 500e9, .latency = 10e-6}},
      {"2 cores", {.cores = 2}},
      {"128 cores", {.cores = 128, .memory_rate = 500e9}},
      {"128 cores that fill the memory", {.cores = 128, .memory_rate = 200e9}},
      {"two unequal GPUs", {.gpu_rates = {50e9, 6e9}}},
      {"pageable, and slow to compute", {.core_rate = 1e9, .staging_rate = 8e9}},
      {"pageable, and slow to stage", {.core_rate = 6e9, .staging_rate = 5e9}},
      {"pageable, on 2 cores", {.cores = 2, .staging_rate = 8e9}}};
  for (const auto& [name, machine] : machines) {
    for (const std::uint64_t mebibytes : {256, 2048}) {
      Simulator simulator(machine);
      regret(simulator, job_of(mebibytes), 2);
      const double ratio = regret(simulator, job_of(mebibytes), 40);
      EXPECT_LT(ratio, 1.05) << name << ", " << mebibytes << " MiB";
      EXPECT_GT(ratio, 0.99) << name << ": the oracle is no bound";
    }
  }
}

// Staging comes first, so a worker seems idle until the GPU is refused a lease.
TEST(Simulated, WorkersThatStageRunTheEndOfAShortJobThemselves) {
  const auto settled_regret = [](const Machine& machine, std::uint64_t mebibytes) {
    Simulator simulator(machine);
    regret(simulator, job_of(mebibytes), 20);
    return regret(simulator, job_of(mebibytes), 100);
  };
  EXPECT_LT(settled_regret({.gpu_rates = {40e9}, .staging_rate = 6e9}, 64), 1.05);
  EXPECT_LT(settled_regret(
                {.cores = 8, .gpu_rates = {40e9}, .staging_rate = 6e9, .staged_launch = 12e-6}, 16),
            1.05);
}

TEST(Simulated, AutoFollowsALoadThatComesAndGoes) {
  // In the second, the load turns the CPU alone from the best choice into the worst.
  for (const Machine& machine :
       {Machine{},
        Machine{.core_rate = 9e9, .gpu_rates = {30e9}, .memory_rate = 135e9, .latency = 500e-6}}) {
    Simulator simulator(machine);
    const Plan plan = job_of(512);
    regret(simulator, plan, 2);
    for (const double load : {1, 4, 1, 4, 1}) {
      simulator.machine.load = steady(load);
      EXPECT_LT(regret(simulator, plan, 100), 1.05) << machine.core_rate << " under " << load;
    }
  }
}

TEST(Simulated, TheSidesEndTogetherWhenALoadSetsInHalfWay) {
  Simulator simulator({});
  const Plan plan = job_of(1024);
  regret(simulator, plan, 4);
  const double before = simulator.oracle(plan);
  simulator.machine.load = steady(3);
  const double after = simulator.oracle(plan);
  simulator.machine.load = [](double done) { return done < 0.5 ? 1 : 3; };
  EXPECT_LT(simulator.run(plan).seconds, 1.05 * (before + after) / 2);
}

TEST(Simulated, AFirstRunIsNearTheBetterOfItsSides) {
  for (const double start : {0.0, 0.5}) {
    for (const double core_rate : {5e9, 1e8, 1e7, 1e6}) {
      for (const std::uint64_t mebibytes : {1, 16, 256}) {
        Simulator simulator({.core_rate = core_rate, .start_seconds = start});
        const auto bytes = static_cast<double>(mebibytes << 20);
        const double better = std::min(bytes / 16 / core_rate, start + bytes / 50e9);
        // Tasks short enough that a worker's last one does not decide. A first run also allows 10
        // ms for loading kernels, which here takes no time.
        const Plan plan{.tasks = mebibytes << 8, .task_bytes = 4 << 10};
        EXPECT_LT(simulator.run(plan).seconds, 1.1 * better + 12e-3)
            << start << ", " << core_rate << ", " << mebibytes;
      }
    }
  }
}

TEST(Simulated, AColdGpuIsStartedOnlyForAJobThatOutlastsTheStart) {
  Simulator brief({.start_seconds = 0.5});
  EXPECT_EQ(choices(brief, job_of(2048), 3), "ccc");
  EXPECT_FALSE(brief.gpus_started());

  Simulator lasting({.core_rate = 1e7, .start_seconds = 0.5});
  EXPECT_GT(lasting.run(job_of(256)).tasks.gpu, 4096 / 2);
}

TEST(Simulated, AColdGpuIsStartedOnceBriefJobsHaveLostThatLongWithoutIt) {
  Simulator simulator({.start_seconds = 0.5});
  const std::string letters = choices(simulator, job_of(2048), 40);
  EXPECT_NEAR(static_cast<double>(letters.find('b')), 27, 5) << "each loses 23 ms";
}

TEST(Simulated, AColdGpuIsStartedForLongTasksThoughEachHasAWorker) {
  Simulator simulator({.core_rate = 1e5, .start_seconds = 0.5});
  const Plan plan = job_of(1);
  regret(simulator, plan, 3);
  EXPECT_EQ(simulator.run(plan).tasks.gpu, plan.tasks);
}

TEST(Simulated, StatedFlopsSendForTheGpuBeforeAnyTaskIsTimed) {
  const Machine machine{.core_rate = 1e5, .start_seconds = 0.5};
  Plan plan{.tasks = 64, .task_bytes = 64 << 10, .costly_claims = true};
  EXPECT_GT(Simulator(machine).run(plan).seconds, 1.2);
  plan.flops = 2.5e12;
  EXPECT_LT(Simulator(machine).run(plan).seconds, 0.8);
}

TEST(Simulated, TheTimeForWhichAResultLiesWaitingIsNotLearned) {
  const Machine machine{.cores = 2};
  Simulator prompt(machine);
  Simulator idle(machine);
  EXPECT_EQ(choices(idle, job_of(16), 4, /*idle=*/1), choices(prompt, job_of(16), 4));
  EXPECT_EQ(choices(idle, job_of(16), 50), choices(prompt, job_of(16), 50));
}

TEST(Simulated, AChoiceThatLostByFarIsTriedAgain) {
  Simulator simulator({.gpu_rates = {0.3e9}});
  const Plan plan = job_of(16);
  const std::string before = choices(simulator, plan, 100);
  EXPECT_EQ(before.substr(10), std::string(90, 'c')) << "with the GPU it takes 7 times as long";
  simulator.machine.gpu_rates = {50e9};
  EXPECT_NE(choices(simulator, plan, 3000).back(), 'c');
}

TEST(CostModel, AShortPageableJobTriesTheGpuOnceItsRunsCouldRepayThat) {
  detail::CostModel model;
  const Plan plan = job_of(4);
  int runs = 0;
  for (; runs < 1000; ++runs) {
    const detail::Advice advice =
        model.advise({.plan = &plan, .memory = Memory::pageable, .staged = true});
    if (advice.decision.choice != Choice::cpu) break;
    model.learn(advice, {.seconds = 500e-6, .costs = {.cpu_task = 500e-6 / 64}});
  }
  EXPECT_NEAR(runs * 500e-6, 10e-3, 1e-3);
}

TEST(CostModel, AJobThatIsLittleLongerThanItsPinningWaitsToo) {
  const auto runs_before_a_trial = [](double seconds) {
    detail::CostModel model;
    const Plan plan{.tasks = 96, .task_bytes = 128 << 10, .flops = seconds * 1e12};
    int runs = 0;
    for (; runs < 1000; ++runs) {
      const detail::Advice advice = model.advise(
          {.plan = &plan, .memory = Memory::pageable, .workers = 16, .pinned_for_run = 12e6});
      if (advice.decision.choice != Choice::cpu) break;
      model.learn(advice, {.seconds = seconds, .costs = {.cpu_task = seconds * 16 / 96}});
    }
    return runs;
  };
  EXPECT_GE(runs_before_a_trial(1.6e-3), 6);
  EXPECT_LE(runs_before_a_trial(4e-3), 2);
}

TEST(CostModel, AShortPageableJobIsNotJudgedByTheRunsThatFaultedItsPagesIn) {
  const auto choices_if_warm = [](double seconds) {
    detail::CostModel model;
    const Plan plan{.tasks = 188, .task_bytes = 64 << 10, .flops = 9e6};
    std::string letters;
    while (letters.size() < 8) {
      const detail::Advice advice = model.advise(
          {.plan = &plan, .memory = Memory::pageable, .workers = 16, .pinned_for_run = 12e6});
      model.learn(advice, {.seconds = letters.size() < 2 ? 2e-3 : seconds});
      letters += advice.decision.choice == Choice::cpu ? 'c' : 'g';
    }
    return letters;
  };
  EXPECT_EQ(choices_if_warm(100e-6), "cccccccc");
  EXPECT_NE(choices_if_warm(2e-3), "cccccccc");
}

TEST(Simulated, AJobShorterThanALaunchNeverMeetsTheGpu) {
  Simulator simulator({.core_rate = 20e9});
  EXPECT_EQ(choices(simulator, {.tasks = 1, .task_bytes = 64 << 10}, 5000), std::string(5000, 'c'));
}

TEST(Simulated, OneSlowRunChangesNothing) {
  Simulator simulator({.gpu_rates = {0.3e9}});
  choices(simulator, job_of(16), 12);
  simulator.machine.load = steady(50);
  simulator.run(job_of(16));
  simulator.machine.load = steady(1);
  EXPECT_EQ(choices(simulator, job_of(16), 10), std::string(10, 'c'));
}

TEST(Simulated, ASlowFirstRunDoesNotRuleTheCpuOut) {
  Simulator simulator({.core_rate = 2e9, .gpu_rates = {8e9}, .latency = 200e-6});
  simulator.machine.load = steady(40);
  simulator.run(job_of(4));
  simulator.machine.load = steady(1);
  const std::string letters = choices(simulator, job_of(4), 50).substr(20);
  EXPECT_GE(std::ranges::count(letters, 'c'), 26) << letters;
}

/// A letter for each choice for a job that takes 83 us on the GPU, and far longer on both sides.
/// `on_cpu` gives its time there from the letters so far.
std::string race(int runs, const std::function<double(const std::string&)>& on_cpu) {
  detail::CostModel model;
  const Plan plan = job_of(3);
  std::string letters;
  for (int run = 0; run < runs; ++run) {
    const detail::Advice advice = model.advise({.plan = &plan, .workers = 16});
    const Choice choice = advice.decision.choice;
    const double with_gpu = choice == Choice::gpu ? 83e-6 : 300e-6;
    model.learn(advice, {.seconds = choice == Choice::cpu ? on_cpu(letters) : with_gpu,
                         .costs = {.cpu_task = 25e-6},
                         .used_gpus = choice != Choice::cpu});
    letters += name(choice).front();
  }
  return letters;
}

TEST(CostModel, AShortJobIsLeftOnTheCpuUntilItsCachesAreWarm) {
  const std::string letters = race(40, [](const std::string& before) {
    return before.empty() ? 4e-3 : before.ends_with("ccc") ? 70e-6 : 150e-6;
  });
  EXPECT_EQ(letters.substr(20), std::string(20, 'c')) << letters;
}

TEST(CostModel, TheCpuRunsAgainIfItsFirstRunWasFarSlowerThanItsBytesSay) {
  detail::CostModel model;
  const Plan plan = job_of(3);
  const detail::Prospect job{.plan = &plan, .workers = 16};
  const detail::Advice first = model.advise(job);
  ASSERT_EQ(first.decision.choice, Choice::cpu);
  model.learn(
      first, {.seconds = 4e-3, .costs = {.cpu_task = 4e-3 * 16 / static_cast<double>(plan.tasks)}});
  const detail::Advice second = model.advise(job);
  EXPECT_EQ(second.decision.choice, Choice::cpu);
  model.learn(second, {.seconds = 4e-3});
  EXPECT_NE(model.advise(job).decision.choice, Choice::cpu);
}

TEST(CostModel, AQuickerChoiceIsNotDroppedForABadStreak) {
  const std::string letters =
      race(600, [](const std::string& before) { return before.size() % 40 < 32 ? 62e-6 : 95e-6; });
  EXPECT_GT(std::ranges::count(letters, 'c'), 550) << letters;
}

TEST(CostModel, AChoiceThatStaysSlowerIsDroppedTheSoonerTheWorseItIs) {
  const auto runs_until_dropped = [](double seconds) {
    const std::string letters =
        race(100, [=](const std::string& before) { return before.size() < 60 ? 62e-6 : seconds; });
    EXPECT_EQ(letters.substr(40, 21), std::string(21, 'c')) << letters;
    return letters.find('g', 60) - 60;
  };
  EXPECT_LE(runs_until_dropped(130e-6), 5);
  EXPECT_LE(runs_until_dropped(95e-6), 35);
}

/// One Array, used again and again by a job whose times are made up.
struct Repeated {
  double bytes;
  double host_seconds;
  double cached_seconds;
  bool edited_each_time = false;
  double allocation_seconds = 0;  ///< In the first cached run.

  /// A letter for each run: G where it is cached, and h where not.
  [[nodiscard]] std::string history(int runs) const {
    detail::CostModel model;
    const Plan plan{.tasks = 1000, .task_bytes = static_cast<std::uint64_t>(bytes / 1000)};
    std::string letters;
    bool pinned = false;
    for (int run = 0; run < runs; ++run) {
      const double share = 1 / detail::expected_runs(edited_each_time ? 0 : run);
      const double absent = letters.find('G') != std::string::npos && !edited_each_time ? 0 : bytes;
      const detail::Advice advice = model.advise({.plan = &plan,
                                                  .workers = 16,
                                                  .cacheable = true,
                                                  .to_pin = pinned ? 0 : bytes * share,
                                                  .to_cache = absent * share});
      const Choice choice = advice.decision.choice;
      const bool cached = choice == Choice::cached;
      pinned = pinned || choice != Choice::cpu;
      const double once = cached && absent != 0 ? allocation_seconds : 0;
      model.learn(advice, {.seconds = cached ? cached_seconds + absent / 50e9 + once : host_seconds,
                           .costs = {.cpu_task = host_seconds * 16 / 1000},
                           .used_gpus = choice != Choice::cpu,
                           .link_bytes = cached ? absent : 0});
      letters += cached ? 'G' : 'h';
    }
    return letters;
  }
};

TEST(Residency, ALargeArrayIsCachedAtItsSecondUse) {
  EXPECT_EQ((Repeated{2e9, 25e-3, 0.7e-3}.history(1000)), "h" + std::string(999, 'G'));
}

TEST(Residency, OneSlowTrialDoesNotRuleItOut) {
  EXPECT_EQ((Repeated{7e6, 700e-6, 100e-6, false, 4e-3}.history(60)).substr(30),
            std::string(30, 'G'));
}

TEST(Residency, AJobShorterThanALaunchIsNeverCached) {
  EXPECT_EQ((Repeated{1e4, 3e-6, 20e-6}.history(1000)), std::string(1000, 'h'));
}

TEST(Residency, AnArrayThatIsEditedEachTimeGoesOverOnlyForMuchWork) {
  EXPECT_EQ((Repeated{2e9, 25e-3, 0.7e-3, true}.history(50)), std::string(50, 'h'));
  EXPECT_EQ((Repeated{2e9, 2, 10e-3, true}.history(50)).substr(6), std::string(44, 'G'));
}

TEST(Residency, ASlowerGpuIsLeftAndOnlySeldomTriedAgain) {
  const std::string letters = Repeated{1e6, 1e-3, 3e-3}.history(2000);
  EXPECT_GT(std::ranges::count(letters.substr(100), 'G'), 2);
  EXPECT_LT(std::ranges::count(letters, 'G'), 20);
}

}  // namespace
}  // namespace yoke::test

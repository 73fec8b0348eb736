// Many seeded runs, to meet the interleavings that a few would miss. scripts/stress runs more.
#include <atomic>
#include <thread>

#include "conformance/case.hpp"
#include "support/rig.hpp"

namespace yoke::test {
namespace {

/// Holds up a thread now and then: mostly for an instant, sometimes long enough to be overtaken.
class Jitter final : public Observer {
 public:
  void disturb() {
    Random random(++calls_);
    if (random.one_in(8)) std::this_thread::yield();
    if (random.one_in(64))
      std::this_thread::sleep_for(std::chrono::microseconds(random.between(1, 200)));
  }
  void on_claim(Lane /*lane*/, Range /*tasks*/) override { disturb(); }
  void on_activity(const Activity& /*activity*/) override { disturb(); }

 private:
  std::atomic<std::uint64_t> calls_{0};
};

Report run_seeded(Runtime& runtime, MakeCase* make, std::uint64_t seed, RunOptions options) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  Random random(seed);
  const Memory memory = random.one_in(2) ? Memory::pinned : Memory::pageable;
  const Shape shape = random.one_in(20) ? Shape::tuned : Shape::unaligned;
  const std::unique_ptr<Case> job = make(CaseSpec(runtime, memory, shape, random));
  const bool resident = random.one_in(2) && !job->workload().plan().per_lease_only;
  options.launch = resident ? Launch::resident : Launch::per_lease;
  if (options.policy == Policy::static_split) options.alpha = random.real();
  Report report = run_and_check(runtime, *job, options);
  for (const GpuReport& gpu : report.gpus) EXPECT_EQ(gpu.failure, "");
  return report;
}

void stress(Runtime& runtime, Jitter& jitter, std::uint64_t runs) {
  const std::uint64_t first = setting("YOKE_TEST_SEED", 1) << 32;
  for (std::uint64_t seed = first; seed < first + runs && !testing::Test::HasFailure(); ++seed) {
    Random random(~seed);
    const Policy policy = random.pick(std::array{
        Policy::dynamic, Policy::dynamic, Policy::static_split, Policy::automatic, Policy::gpu});
    run_seeded(runtime, random.pick(all_cases).make, seed,
               {.policy = policy, .observers = {&jitter}});
  }
}

std::uint64_t stress_runs() { return setting("YOKE_STRESS_RUNS", quick() ? 20 : 400); }

TEST(Stress, RandomDelaysOnTheEmulatedDevice) {
  Jitter jitter;
  Runtime runtime(options_for({{.on_step = [&](std::string_view) { jitter.disturb(); }}}));
  stress(runtime, jitter, stress_runs());
}

TEST(Stress, ThreeEmulatedDevicesOfUnequalSpeed) {
  Jitter jitter;
  Runtime runtime(options_for({{.blocks = 1, .task_delay = std::chrono::microseconds(20)},
                               {.blocks = 3},
                               {.on_step = [&](std::string_view) { jitter.disturb(); }}}));
  stress(runtime, jitter, 100);
}

TEST(Stress, SixtyFourThreads) {
  Jitter jitter;
  RuntimeOptions options = options_for(Rig::emulated, CpuBackend::threads);
  options.threads = 64;
  Runtime runtime(options);
  stress(runtime, jitter, 60);
}

TEST(GpuStress, RandomDelays) {
  Jitter jitter;
  Runtime runtime(options_for(Rig::gpu));
  YOKE_REQUIRE_GPU(runtime);
  stress(runtime, jitter, stress_runs());
}

TEST(GpuStress, OneGpuNamedTwice) {
  Jitter jitter;
  RuntimeOptions options = options_for(Rig::gpu);
  options.devices = Devices::cuda({0, 0});
  Runtime runtime(options);
  YOKE_REQUIRE_GPU(runtime);
  stress(runtime, jitter, quick() ? 20 : 200);
}

class ConcurrentRuns : public OnDevice {
 protected:
  static void stress_together(std::initializer_list<Runtime*> runtimes) {
    Jitter jitter;
    std::vector<std::jthread> callers;
    for (Runtime* each : runtimes) {
      callers.emplace_back([each, &jitter] { stress(*each, jitter, quick() ? 5 : 40); });
    }
  }
};

TEST_P(ConcurrentRuns, SeveralThreadsCallOneRuntime) {
  stress_together({&runtime, &runtime, &runtime, &runtime});
}

TEST_P(ConcurrentRuns, TwoRuntimesRunAtOnce) {
  Runtime other(options_for(GetParam(), CpuBackend::threads));
  stress_together({&runtime, &other});
}

YOKE_ON_EACH_DEVICE(ConcurrentRuns);

class Soak : public OnDevice {};

TEST_P(Soak, BothSidesTakeTasksInEveryDynamicRun) {
  const std::uint64_t runs = quick() ? 10 : GetParam() == Rig::gpu ? 1000 : 100;
  for (MakeCase* make : {pad_case, hist_by_input_case}) {
    for (std::uint64_t seed = 0; seed < runs && !HasFailure(); ++seed) {
      const Report report = run_seeded(runtime, make, seed, {.policy = Policy::dynamic});
      if (report.tasks.total == 1) continue;  // A histogram with more bins than samples may be so.
      EXPECT_GT(report.tasks.cpu, 0) << "seed " << seed;
      EXPECT_GT(report.tasks.gpu, 0) << "seed " << seed;
    }
  }
}

YOKE_ON_EACH_DEVICE(Soak);

}  // namespace
}  // namespace yoke::test

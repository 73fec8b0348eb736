// Faults at every step of the protocol, on the emulated device.
#include <gmock/gmock.h>

#include <atomic>
#include <numeric>

#include "runtime/core/scripted.hpp"
#include "support/placed.hpp"
#include "support/rig.hpp"
#include "yoke/algorithm.hpp"
#include "yoke/pad.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;

/// Fails the device the nth time that it comes to a step.
class FaultInjector {
 public:
  void arm(std::string_view step, int nth) {
    step_ = step;
    fired_ = false;
    countdown_ = nth;
  }
  void disarm() { countdown_ = 0; }
  [[nodiscard]] bool fired() const { return fired_; }

  EmulatedGpu device() {
    return {.on_step = [this](std::string_view step) {
      if (step != step_ || --countdown_ != 0) return;
      fired_ = true;
      throw std::runtime_error("sabotage");
    }};
  }

 private:
  std::string_view step_;
  std::atomic<int> countdown_{0};
  std::atomic<bool> fired_{false};
};

class FaultAtStep : public testing::TestWithParam<const char*> {
 protected:
  /// Calls `attempt(runtime, memory, options)` for each way that the step can come about.
  template <class Attempt>
  void each_way(Attempt attempt) {
    for (const Launch launch : {Launch::resident, Launch::per_lease}) {
      for (const Memory memory : {Memory::pinned, Memory::pageable}) {
        for (nth = 1; nth <= 3; ++nth) {
          SCOPED_TRACE(std::string(name(launch)) + ", " + std::string(name(memory)) + ", time " +
                       std::to_string(nth));
          injector.disarm();
          Runtime runtime(options_for({injector.device()}));
          attempt(runtime, memory, RunOptions{.policy = Policy::dynamic, .launch = launch});
          times_fired += injector.fired() ? 1 : 0;
        }
      }
    }
  }
  void arm() { injector.arm(GetParam(), nth); }
  static bool in_place_only() {
    return GetParam() == std::string("publish") || GetParam() == std::string("wait");
  }

  FaultInjector injector;
  int nth = 0;
  int times_fired = 0;
};

TEST_P(FaultAtStep, ARepeatableJobIsRightUnlessItNeededTheGpu) {
  std::vector<std::uint64_t> values(4000);
  std::iota(values.begin(), values.end(), 1);
  each_way([&](Runtime& runtime, Memory memory, RunOptions options) {
    const Placed placed(runtime, memory, values);
    Adder adder{View(placed.view()).as<std::uint64_t>()};
    arm();
    const Report report = runtime.run(adder, options);
    EXPECT_EQ(adder.total, 4000 * 4001 / 2);
    if (!injector.fired()) return;
    EXPECT_EQ(report.tasks.cpu, report.tasks.total);
    EXPECT_THAT(report.gpus.at(0).failure, HasSubstr("sabotage"));

    options.policy = Policy::gpu;
    injector.arm(GetParam() == std::string("pin") ? "open" : GetParam(), 1);
    EXPECT_THAT(thrown_by<GpuError>([&] { runtime.run(adder, options); }), HasSubstr("sabotage"));
    EXPECT_EQ(adder.total, 4000 * 4001 / 2) << "a failed run was merged";
  });
  EXPECT_EQ(times_fired == 0, in_place_only());
}

TEST_P(FaultAtStep, AnInPlaceJobIsRightOrSaysThatItsBufferIsUndefined) {
  const PadOptions matrix{.rows = 8, .cols = 499, .pad = 1, .task_size = 16};
  Random random(3);
  const Values before = random_values(random, DType::u32, 4000);
  Values expected(DType::u32, 4000);
  reference::pad(before.view(), expected.view(), matrix);
  each_way([&](Runtime& runtime, Memory memory, const RunOptions& options) {
    const Placed placed(runtime, memory, before.view());
    arm();
    try {
      const Report report = pad(runtime, placed.view(), matrix, options);
      EXPECT_TRUE(placed.read_back() == expected);
      EXPECT_EQ(report.tasks.gpu == 0, injector.fired());
    } catch (const BufferUndefined& error) {
      EXPECT_THAT(error.what(), HasSubstr("sabotage"));
      EXPECT_THROW(std::rethrow_if_nested(error), GpuError);
    }
  });
  EXPECT_GT(times_fired, 0);
}

INSTANTIATE_TEST_SUITE_P(Emulated, FaultAtStep,
                         testing::Values("pin", "open", "launch", "send", "draw", "task", "publish",
                                         "wait", "done", "receive", "harvest"),
                         [](const auto& step) { return std::string(step.param); });

TEST(Fault, AStaticInPlaceRunWhoseGpuCannotSetUpLeavesTheBufferAlone) {
  FaultInjector injector;
  Runtime runtime(options_for({injector.device()}));
  std::vector<int> data(4000);
  std::iota(data.begin(), data.end(), 0);
  const std::vector<int> before = data;
  injector.arm("pin", 1);
  EXPECT_THROW(pad(runtime, data, {.rows = 100, .cols = 37, .pad = 3, .task_size = 16},
                   {.policy = Policy::static_split}),
               GpuError);
  EXPECT_EQ(data, before);
}

TEST(Fault, OneOfTwoGpusFailsAndTheResultStands) {
  FaultInjector injector;
  Runtime runtime(options_for({injector.device(), {}}));
  const std::vector<std::uint64_t> ones(40'000, 1);
  for (int run = 0; run < 20; ++run) {
    Adder adder{ones};
    injector.arm("task", 2);
    runtime.run(adder, {.policy = Policy::dynamic});
    ASSERT_EQ(adder.total, ones.size());
  }
}

/// Each task waits for the one before it, so a task that stops leaves both sides spinning.
Scripted chain(const std::function<void(std::uint64_t task)>& before_publishing) {
  return {{.name = "chain", .tasks = 8000, .task_bytes = 1, .in_place = true, .max_claim = 1},
          [=](const Claim& claim) {
            const std::uint64_t task = claim.tasks().begin;
            before_publishing(task);
            claim.publish();
            if (task != 0) static_cast<void>(claim.wait({task - 1, task}));
          }};
}

class Stopping : public testing::TestWithParam<Launch> {
 protected:
  std::string failure_of(Scripted job, RunOptions options = {}) {
    options.policy = Policy::static_split;
    options.launch = GetParam();
    return thrown_by<BufferUndefined>([&] { runtime.run(job, options); });
  }
  Runtime runtime{options_for(Rig::emulated)};
};

TEST_P(Stopping, AnExceptionInABodyEndsTheWaitsBehindIt) {
  // The first is the CPU's, and the second the GPU's.
  for (const std::uint64_t broken : {20, 600}) {
    EXPECT_THAT(failure_of(chain([=](std::uint64_t task) {
                  if (task == broken) throw std::runtime_error("broken body");
                })),
                HasSubstr("broken body"));
  }
}

TEST_P(Stopping, AStopTokenCancels) {
  std::stop_source source;
  EXPECT_THAT(failure_of(chain([&](std::uint64_t task) {
                           if (task == 20) source.request_stop();
                         }),
                         {.stop = source.get_token()}),
              HasSubstr("cancelled"));
}

TEST_P(Stopping, ATimeoutCancels) {
  Scripted endless{{.tasks = max_tasks}};
  const RunOptions options{
      .policy = Policy::dynamic, .launch = GetParam(), .timeout = std::chrono::milliseconds(20)};
  EXPECT_THAT(thrown_by<Cancelled>([&] { runtime.run(endless, options); }), HasSubstr("timeout"));
  Scripted next{{.tasks = 10}};
  EXPECT_EQ(runtime.run(next, {.policy = Policy::gpu}).tasks.gpu, 10);
}

TEST_P(Stopping, ARunCancelledBeforeItStartsLeavesItsBufferAlone) {
  std::stop_source source;
  source.request_stop();
  Scripted job = chain([](std::uint64_t) { ADD_FAILURE() << "a task ran"; });
  EXPECT_THROW(
      runtime.run(job,
                  {.policy = Policy::dynamic, .launch = GetParam(), .stop = source.get_token()}),
      Cancelled);
}

TEST_P(Stopping, BreakingTheFlagRulesIsAnErrorAndNotAHang) {
  const std::array<std::function<void(const Claim&)>, 3> mistakes{
      [](const Claim&) {},
      [](const Claim& claim) { static_cast<void>(claim.wait({0, claim.tasks().begin})); },
      [](const Claim& claim) {
        claim.publish();
        static_cast<void>(claim.wait({0, 10}));
      }};
  for (const Policy policy : {Policy::cpu, Policy::gpu}) {
    for (const auto& mistake : mistakes) {
      Scripted job{{.tasks = 10, .in_place = true}, mistake};
      EXPECT_THAT(thrown_by<BufferUndefined>(
                      [&] { runtime.run(job, {.policy = policy, .launch = GetParam()}); }),
                  testing::AnyOf(HasSubstr("publish"), HasSubstr("come before")));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Emulated, Stopping, testing::Values(Launch::resident, Launch::per_lease));

TEST(Fault, ALongClaimLearnsOfACancellationAndDoesNotCountAsDone) {
  Runtime runtime(options_for(Rig::none));
  std::stop_source source;
  Scripted job{{.tasks = 1}, [&](const Claim& claim) {
                 EXPECT_FALSE(claim.cancelled());
                 source.request_stop();
                 EXPECT_TRUE(claim.cancelled());
               }};
  yoke::Run run = runtime.launch(job, {.stop = source.get_token()});
  EXPECT_THROW(run.finish(), Cancelled);
  EXPECT_EQ(run.progress().cpu, 0);
}

TEST(Fault, ALoopStopsWithinATaskOfBeingCancelled) {
  RuntimeOptions alone = options_for(Rig::none);
  alone.threads = 1;
  Runtime runtime(alone);
  std::stop_source source;
  std::uint64_t calls = 0;
  const auto body = [&](std::uint64_t) {
    source.request_stop();
    ++calls;
  };
  EXPECT_THROW(
      for_each(runtime, {0, 1'000'000}, body, {.task_size = 10}, {.stop = source.get_token()}),
      Cancelled);
  EXPECT_EQ(calls, 10);
}

TEST(Fault, AnObserverThatThrowsFailsTheRun) {
  struct Thrower : Observer {
    void on_activity(const Activity& /*activity*/) override { throw std::length_error("full"); }
  } thrower;
  Runtime runtime(options_for(Rig::emulated));
  Scripted job{{.tasks = 100}};
  for (const Policy policy : {Policy::cpu, Policy::gpu}) {
    EXPECT_THROW(runtime.run(job, {.policy = policy, .observers = {&thrower}}), std::length_error);
  }
}

}  // namespace
}  // namespace yoke::test

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <numeric>

#include "runtime/compose/programs.hpp"
#include "support/coverage.hpp"
#include "support/rig.hpp"
#include "yoke/stats.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;
using Placements = std::array<std::optional<Side>, 3>;

/// Three stages that each scale the items.
struct Chain {
  static constexpr std::uint64_t batch_size = 128;

  Chain(Runtime& runtime, std::uint64_t items)
      : in(items), out(items), first(runtime, batch_size), second(runtime, batch_size) {
    std::iota(in.begin(), in.end(), 0);
  }

  WorkloadRef on(Placements sides) {
    std::ranges::fill(out, 0);
    const auto own = [](std::vector<std::uint32_t>& all, const Batch& batch) {
      return std::span(all).subspan(batch.items().begin, batch.items().size());
    };
    const auto stage = [this, sides](unsigned index, auto from, auto to) {
      const auto body = [=, this](const Batch& batch) {
        before(index, batch.items().begin / batch_size);
        batch.run(scale(read(from(batch)), write(to(batch)), batch.items().size(), index));
      };
      return Stage{body, sides.at(index)};
    };
    return pipeline(in.size(), batch_size,
                    {stage(
                         0, [=, this](const Batch& b) { return own(in, b); },
                         [this](const Batch& b) -> auto& { return b.output(first); }),
                     stage(
                         1, [this](const Batch& b) -> auto& { return b.input(first); },
                         [this](const Batch& b) -> auto& { return b.output(second); }),
                     stage(
                         2, [this](const Batch& b) -> auto& { return b.input(second); },
                         [=, this](const Batch& b) { return own(out, b); })});
  }

  [[nodiscard]] bool right() const {
    return std::ranges::equal(in, out, {}, [](std::uint32_t x) { return 27 * x + 5; });
  }

  std::vector<std::uint32_t> in;
  std::vector<std::uint32_t> out;
  Pipe<std::uint32_t> first;
  Pipe<std::uint32_t> second;
  std::function<void(unsigned stage, std::uint64_t batch)> before = [](unsigned, std::uint64_t) {};
};

constexpr Placements gpu_then_cpu{Side::gpu, Side::gpu, Side::cpu};
constexpr Placements cpu_then_gpu{Side::cpu, Side::cpu, Side::gpu};

class Pipelines : public OnDevice {};
YOKE_ON_EACH_DEVICE(Pipelines);

TEST_P(Pipelines, EachItemGoesThroughEachStageWhereverThoseAre) {
  Chain chain(runtime, 1000);
  const std::array<std::optional<Side>, 3> choices{Side::cpu, Side::gpu, std::nullopt};
  for (unsigned way = 0; way < 27; ++way) {
    const Placements sides{choices.at(way % 3), choices.at(way / 3 % 3), choices.at(way / 9)};
    Coverage coverage;
    const Report report = runtime.run(
        chain.on(sides),
        {.policy = way % 2 == 0 ? Policy::dynamic : Policy::automatic, .observers = {&coverage}});
    EXPECT_TRUE(chain.right()) << way;
    EXPECT_EQ(report.parts, 3 * 8);
    EXPECT_GE(report.tasks.cpu, 32 * std::ranges::count(sides, Side::cpu));
    EXPECT_GE(report.tasks.gpu, 32 * std::ranges::count(sides, Side::gpu));
    coverage.expect_each_task_once(report);
  }
}

TEST_P(Pipelines, ALongOneWithNoFixedStageIsRightThroughTheTrialsOfEachSide) {
  Chain chain(runtime, 40 * Chain::batch_size + 5);
  runtime.gpus();
  Coverage coverage;
  const Report report = runtime.run(chain.on({}), {.observers = {&coverage}});
  EXPECT_TRUE(chain.right());
  coverage.expect_each_task_once(report);
  EXPECT_EQ(report.parts, 3 * 41);
}

TEST_P(Pipelines, APolicyOfOneSideOverrulesTheStages) {
  Chain chain(runtime, 1000);
  EXPECT_EQ(runtime.run(chain.on(gpu_then_cpu), {.policy = Policy::cpu}).tasks.gpu, 0);
  EXPECT_TRUE(chain.right());
  const Report on_gpu = runtime.run(chain.on(gpu_then_cpu), {.policy = Policy::gpu});
  EXPECT_EQ(on_gpu.tasks.cpu, 0);
  EXPECT_EQ(on_gpu.link.from_gpu, 4000) << "what is in the pipes need not come back";
  EXPECT_TRUE(chain.right());
}

TEST_P(Pipelines, AFullPipeHoldsItsProducerBack) {
  Chain chain(runtime, 20 * Chain::batch_size);
  std::atomic<std::uint64_t> begun = 0;
  chain.before = [&](unsigned stage, std::uint64_t batch) {
    if (stage == 0) ++begun;
    if (stage != 2) return;
    const std::uint64_t most = std::min<std::uint64_t>(batch + 3, 20);
    while (begun < most) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    EXPECT_EQ(begun, most);
  };
  runtime.run(chain.on(gpu_then_cpu));
  EXPECT_TRUE(chain.right());
}

TEST_P(Pipelines, WaitingForOneSideIsNotTheEnd) {
  for (const Side first : {Side::cpu, Side::gpu}) {
    Chain chain(runtime, 3 * Chain::batch_size);
    std::latch go_on(1);
    chain.before = [&](unsigned stage, std::uint64_t /*batch*/) {
      if (stage == 2) go_on.wait();
    };
    std::vector<StatsDump> dumps;
    const SyncPoint early =
        first == Side::cpu ? SyncPoint::after_cpu_join : SyncPoint::after_gpu_sync;
    Stats stats({.sinks = {[&](const StatsDump& dump) { dumps.push_back(dump); }},
                 .points = {.dump_at = {early, SyncPoint::after_both}},
                 .logger = runtime.logger()});
    yoke::Run run = runtime.launch(chain.on(first == Side::cpu ? cpu_then_gpu : gpu_then_cpu),
                                   {.observers = {&stats}});
    first == Side::cpu ? run.wait_cpu() : run.wait_gpu();
    go_on.count_down();
    run.finish();
    EXPECT_TRUE(chain.right());
    ASSERT_EQ(dumps.size(), 2);
    EXPECT_FALSE(dumps[0].complete);
    EXPECT_EQ(dumps[0].at("yoke.tasks::total"), 24);
    EXPECT_TRUE(dumps[1].complete);
    EXPECT_EQ(dumps[1].at("yoke.tasks::total"), 36);
  }
}

TEST_P(Pipelines, AFailureOrAStopAnywhereEndsBothSides) {
  Chain chain(runtime, 10 * Chain::batch_size);
  for (const Placements& sides : {gpu_then_cpu, cpu_then_gpu}) {
    for (unsigned step = 0; step < 3 * 9; ++step) {
      std::stop_source stop;
      chain.before = [&](unsigned stage, std::uint64_t batch) {
        if (3 * batch + stage != step) return;
        if (step % 2 == 0) throw std::range_error("the stage's own");
        stop.request_stop();
      };
      const auto run = [&] { runtime.run(chain.on(sides), {.stop = stop.get_token()}); };
      step % 2 == 0 ? thrown_by<std::range_error>(run) : thrown_by<Cancelled>(run);
      EXPECT_EQ(chain.out.back(), 0);
    }
  }
}

TEST_P(Pipelines, ABatchNeverSeesTheRowsOfAnEarlierOne) {
  constexpr std::uint64_t batch_size = 100;
  const std::vector<std::uint32_t> ones(batch_size, 1);
  for (const Side side : {Side::cpu, Side::gpu}) {
    Pipe<std::uint32_t> by_item(runtime, batch_size), other(runtime, 70);
    std::vector<std::uint64_t> sizes, totals;
    // Each batch sets fewer rows of `other` than the one before.
    const auto produce = [&](const Batch& batch) {
      batch.run(scale(read(ones), overwrite(batch.output(by_item)), batch.items().size(), 0));
      batch.run(scale(read(ones), write(batch.output(other)), 60 - batch.items().begin / 10, 0));
    };
    const auto consume = [&](const Batch& batch) {
      sizes.push_back(batch.input(by_item).size());
      const std::span rows = batch.input(other).host();
      totals.push_back(std::accumulate(rows.begin(), rows.end(), 0U));
    };
    runtime.run(pipeline(450, batch_size, {{produce, side}, {consume, Side::cpu}}));
    EXPECT_THAT(sizes, testing::ElementsAre(100, 100, 100, 100, 50));
    EXPECT_THAT(totals, testing::ElementsAre(180, 150, 120, 90, 60));
  }
}

TEST(PipelineRules, TheCpuStandsInWhereThereIsNoGpu) {
  Runtime runtime(options_for(Rig::none));
  Chain chain(runtime, 1000);
  EXPECT_EQ(runtime.run(chain.on(gpu_then_cpu)).device, "none");
  EXPECT_TRUE(chain.right());
  EXPECT_THROW(runtime.run(chain.on(gpu_then_cpu), {.policy = Policy::gpu}), Unsupported);
}

TEST(PipelineRules, AFaultyGpuFailsAStageThatIsFixedOnIt) {
  Runtime runtime(options_for({{.on_step = [](std::string_view step) {
    if (step == "launch") throw Error("sabotage");
  }}}));
  Chain chain(runtime, 1000);
  EXPECT_THROW(runtime.run(chain.on(cpu_then_gpu)), GpuError);
  runtime.run(chain.on({}), {.policy = Policy::dynamic});
  EXPECT_TRUE(chain.right());
}

TEST(PipelineRules, AStopDoesNotHideThatAPartHasLostItsData) {
  struct Spoiler {
    std::stop_source& stop;
    [[nodiscard]] static Plan plan() { return {.tasks = 2, .in_place = true, .max_claim = 1}; }
    void cpu(const Claim& claim) const {
      claim.publish();
      stop.request_stop();
    }
  };
  Runtime runtime(options_for(Rig::none));
  std::stop_source stop;
  Coverage observer;
  const Spoiler spoiler{stop};
  const WorkloadRef job = pipeline(1, 1, {{[&](const Batch& batch) { batch.run(spoiler); }}});
  EXPECT_THROW(runtime.run(job, {.observers = {&observer}, .stop = stop.get_token()}),
               BufferUndefined);
}

TEST(PipelineRules, MisuseIsNamed) {
  Runtime runtime(options_for(Rig::none));
  Pipe<int> pipe(runtime, 4);
  const Stage writes{[&](const Batch& batch) { batch.output(pipe).edit(); }};
  const Stage reads{[&](const Batch& batch) { batch.input(pipe).host(); }};
  const Stage nests{[&](const Batch& batch) { batch.run(pipeline(1, 1, {writes})); }};
  const auto refusal = [&](std::uint64_t batch_size, const std::vector<Stage>& stages) {
    return thrown_by<InvalidArgument>([&] { runtime.run(pipeline(8, batch_size, stages)); });
  };
  EXPECT_THAT(refusal(4, {writes, writes}), HasSubstr("stages 0 and 1 of pipeline both write"));
  EXPECT_THAT(refusal(4, {reads, writes}), HasSubstr("before any stage writes it"));
  EXPECT_THAT(refusal(4, {nests}), HasSubstr("cannot be a part of another"));
  EXPECT_THAT(refusal(0, {writes}), HasSubstr("at least one item"));
  EXPECT_THAT(refusal(4, {}), HasSubstr("at least one stage"));
  EXPECT_EQ(runtime.run(pipeline(0, 4, {reads})).parts, 0);
}

}  // namespace
}  // namespace yoke::test

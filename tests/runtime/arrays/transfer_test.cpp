// The routes by which data reaches a GPU, and how they are reported.
#include <atomic>
#include <latch>
#include <sstream>

#include "runtime/arrays/fixture.hpp"
#include "runtime/core/scripted.hpp"
#include "support/slow_cpu.hpp"
#include "yoke/stats.hpp"
#include "yoke/trace.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;

TEST(Routes, EachKindOfMemoryTakesItsOwn) {
  Runtime runtime(options_for(Rig::emulated));
  struct RouteCase {
    bool in_place;  ///< The body found it at the address that the plan gave.
    bool mapped;
    bool operator==(const RouteCase&) const = default;
  };
  const auto way_of = [&](Bytes bytes, bool declared, Launch launch = Launch::automatic) {
    std::atomic<const void*> seen{nullptr};
    Scripted job{{.tasks = 1, .task_bytes = bytes.size}, [&](const Claim& claim) {
                   seen = declared ? claim.data<char>(0) : claim.input<char>().data();
                   EXPECT_EQ(static_cast<const char*>(seen.load())[bytes.size - 1], 0);
                 }};
    if (declared) {
      job.its_plan.uses = {
          Access({.reach = Access::Reach::whole, .memory = bytes, .shape = bytes.size})};
    } else {
      job.its_plan.input = bytes;
    }
    Trace trace;
    EXPECT_EQ(runtime.run(job, {.policy = Policy::gpu, .launch = launch, .observers = {&trace}})
                  .link.to_gpu,
              bytes.size);
    return RouteCase{seen == bytes.data, trace.runs().at(0).transfers.at(0).mapped};
  };
  constexpr RouteCase staged{false, true}, mapped{true, true}, copied{false, false};
  const std::vector<char> pageable(100);
  const Buffer<char> small(runtime, 100), large(runtime, 32 << 20);
  const Array<char> array(runtime, 100), other(runtime, 100);
  EXPECT_EQ(way_of(bytes_of(pageable), false), staged);
  EXPECT_EQ(way_of(bytes_of(small), false), mapped);
  EXPECT_EQ(way_of(bytes_of(large), false), copied);
  EXPECT_EQ(way_of(bytes_of(large), false, Launch::resident), mapped);
  EXPECT_EQ(way_of(bytes_of(pageable), true), copied);
  EXPECT_EQ(way_of(bytes_of(pageable), true, Launch::resident), mapped);
  EXPECT_EQ(way_of(bytes_of(array), false), copied);
  EXPECT_EQ(way_of(bytes_of(other), true, Launch::resident), mapped);
}

TEST(Routes, RowsThatAreBothReadAndWrittenHaveOneCopy) {
  Runtime runtime(options_for(Rig::emulated));
  Cells cells(4);
  Scripted job{{.tasks = 4, .uses = {read(cells), write(cells)}},
               [](const Claim& claim) { EXPECT_EQ(claim.data<Cell>(0), claim.data<Cell>(1)); }};
  EXPECT_EQ(runtime.run(job, on_gpu).link.to_gpu, 4 * sizeof(Cell));
}

TEST(Routes, MappingAnArrayDoesNotUndoWhatTheCpuIsWriting) {
  std::atomic<bool> armed{false};
  std::latch cpu_wrote(1), mapped(1);
  Runtime runtime(options_for({{.on_step = [&](std::string_view step) {
    if (armed && step == "open") cpu_wrote.wait();
    if (armed && step == "launch") mapped.count_down();
  }}}));
  Array<Cell> array(runtime, 2);
  Scripted job{{.tasks = 2, .uses = {overwrite(array)}}, [&](const Claim& claim) {
                 claim.data<Cell>(0)[claim.tasks().begin] = armed ? 2 : 1;
                 if (armed && claim.tasks().begin == 0) {
                   cpu_wrote.count_down();
                   mapped.wait();
                 }
               }};
  runtime.run(job, on_gpu);
  armed = true;
  runtime.run(job, {.alpha = 0.5, .launch = Launch::resident});
  EXPECT_EQ(contents(array), Cells(2, 2));
}

using LinkTraffic = OnDevice;

TEST_P(LinkTraffic, IsTheSameInTheReportTheStatsAndTheTrace) {
  Runtime limited(with_budget(options_for(GetParam()), 100 * 800));
  PingPong earlier(limited, 40, 200), grids(limited, 100, 200);
  earlier.step(on_gpu);
  StatsDump dump;
  Stats stats({.sinks = {[&](const StatsDump& made) { dump = made; }}});
  Trace trace;
  const LinkBytes link = grids.step({.alpha = 0.2, .observers = {&stats, &trace}}).link;
  EXPECT_GT(link.from_gpu, 38 * grids.row_bytes()) << "an eviction and a stream";
  EXPECT_EQ(dump.at("yoke.link.to_gpu"), link.to_gpu);
  EXPECT_EQ(dump.at("yoke.link.from_gpu"), link.from_gpu);

  const TracedRun run = trace.runs().at(0);
  LinkBytes traced;
  for (const Transfer& transfer : run.transfers) {
    (transfer.direction == Transfer::Direction::to_gpu ? traced.to_gpu : traced.from_gpu) +=
        transfer.bytes;
    EXPECT_TRUE(run.begin <= transfer.begin && transfer.begin <= transfer.end &&
                transfer.end <= run.end);
  }
  EXPECT_EQ(traced.to_gpu, link.to_gpu);
  EXPECT_EQ(traced.from_gpu, link.from_gpu);
  std::ostringstream json;
  trace.write(json);
  for (const std::string& part : {std::string("copy to GPU"), std::string("GPU 0 copies out 0"),
                                  "\"link_to_gpu\":" + std::to_string(link.to_gpu)}) {
    EXPECT_THAT(json.str(), HasSubstr(part));
  }
}

YOKE_ON_EACH_DEVICE(LinkTraffic);

TEST(ColdStart, AShortJobDoesNotWaitForItAndOneThatNeedsTheGpuDoes) {
  Runtime runtime(options_for({{.start_delay = std::chrono::milliseconds(30)}}));
  // One task: however long it takes, nothing is left to call the GPU in for.
  PingPong grids(runtime, 3, 30);
  const Report cold = grids.step({});
  EXPECT_EQ(cold.device, "none");
  EXPECT_EQ(cold.memory, Memory::pageable) << "as no GPU has started";
  const Report forced = grids.step(on_gpu);
  EXPECT_EQ(forced.tasks.gpu, 1);
  EXPECT_GE(forced.seconds, 0.03);
  EXPECT_TRUE(grids.right());
}

TEST(ColdStart, AJobThatIsWorthTheWaitRunsOnTheGpuAlone) {
  Runtime runtime(options_for({{.start_delay = std::chrono::milliseconds(30)}}));
  Scripted job{{.tasks = 1000, .repeatable = true, .flops = 3e12}};
  const Report report = runtime.run(job);
  EXPECT_EQ(report.decision.choice, Choice::gpu);
  EXPECT_EQ(report.tasks.gpu, 1000);
}

TEST(ColdStart, ALongJobIsJoinedByTheGpuPartWay) {
  Runtime runtime(options_for({{.start_delay = std::chrono::milliseconds(30)}}));
  SlowCpu slow_cpu;
  Array<Cell> array(runtime, 20'000);
  Scripted job{{.tasks = 20'000, .uses = {update(array)}}, [&](const Claim& claim) {
                 for (std::uint64_t row = claim.tasks().begin; row < claim.tasks().end; ++row)
                   ++claim.data<Cell>(0)[row];
               }};
  const Report report = runtime.run(job, {.observers = {&slow_cpu}});
  EXPECT_GT(report.tasks.cpu, 0);
  EXPECT_GT(report.tasks.gpu, 0);
  EXPECT_EQ(contents(array), Cells(20'000, 1));
}

}  // namespace
}  // namespace yoke::test

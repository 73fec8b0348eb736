// Stats and traces of real runs, read back from their files and held against the run's report.
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <thread>

#include "runtime/observe/read_back.hpp"
#include "support/rig.hpp"
#include "yoke/buffer.hpp"
#include "yoke/histogram.hpp"
#include "yoke/pad.hpp"
#include "yoke/trace.hpp"

namespace yoke::test {
namespace {

constexpr std::size_t observed_bytes = (256 << 10) + 123;
constexpr HistogramOptions small_tasks{.task_size = 1024};

/// Attaches every observer to a run, and then checks that their files agree with its report.
class ObserverCheck {
 public:
  RunOptions watching(RunOptions options) {
    options.observers.insert(options.observers.end(), {&recorded_.stats, &trace_, nvtx_.get()});
    return options;
  }

  ParsedDump check(const Report& report) const {
    const ParsedDump dump = recorded_.last();
    EXPECT_EQ(recorded_.dumps().size(), 1);
    EXPECT_EQ(recorded_.warnings.str(), "");
    check_stats(dump, report);
    std::ostringstream text;
    trace_.write(text);
    check_trace(parse_trace(text.str()), dump, report);
    return dump;
  }

 private:
  static void check_stats(const ParsedDump& dump, const Report& report) {
    EXPECT_EQ(dump["yoke.roi.complete"], 1);
    EXPECT_EQ(dump["yoke.roi.in_flight::total"], 0);
    EXPECT_EQ(dump["yoke.tasks::cpu"], report.tasks.cpu);
    EXPECT_EQ(dump["yoke.tasks::gpu"], report.tasks.gpu);
    EXPECT_EQ(dump["yoke.tasks::total"], report.tasks.total);
    EXPECT_EQ(dump["yoke.bytes::total"], report.bytes);
    EXPECT_GE(dump["simSeconds"] + 1e-6, std::max(report.cpu_end_seconds, report.gpu_end_seconds));
    for (const GpuReport& gpu : report.gpus) {
      const std::string prefix = "yoke.gpu" + std::to_string(gpu.index);
      EXPECT_EQ(dump[prefix + ".tasks"], gpu.tasks);
      EXPECT_NEAR(dump[prefix + ".kernel"], gpu.kernel_seconds, 1e-6);
      EXPECT_LE(dump[prefix + ".busy"], dump["simSeconds"]);
    }
  }

  static void check_trace(const std::vector<TraceEvent>& events, const ParsedDump& dump,
                          const Report& report) {
    const TraceEvent& run = events.at(0);
    std::vector<int> times_run(report.tasks.total);
    std::vector<std::string> syncs;
    std::uint64_t cpu_tasks = 0;
    std::uint64_t cpu_claims = 0;
    std::uint64_t bytes = 0;
    for (const TraceEvent& event : events) {
      EXPECT_TRUE(event.begin_ns >= run.begin_ns && event.end_ns <= run.end_ns) << event.name;
      if (event.category == "sync") syncs.push_back(event.name);
      if (event.category != "work") continue;
      for (std::uint64_t i = 0; i < event.tasks; ++i) ++times_run.at(event.first_task + i);
      bytes += event.bytes;
      if (event.process != "CPU") continue;
      cpu_tasks += event.tasks;
      ++cpu_claims;
    }
    EXPECT_EQ(std::ranges::count(times_run, 1), report.tasks.total);
    EXPECT_EQ(cpu_tasks, report.tasks.cpu);
    EXPECT_EQ(cpu_claims, dump["yoke.claims::cpu"]);
    EXPECT_EQ(bytes, report.bytes);
    EXPECT_THAT(syncs, testing::ElementsAre("after-launch", "after-cpu-join", "after-gpu-sync",
                                            "after-both"));
  }

  RecordedStats recorded_;
  Trace trace_;
  std::unique_ptr<Observer> nvtx_ = nvtx_observer();
};

using ObservedRun = OnDevice;

TEST_P(ObservedRun, OfAHistogram) {
  const Buffer<std::uint8_t> pinned(runtime, observed_bytes);
  const std::vector<std::uint8_t> pageable(observed_bytes);
  for (const View samples : {View(pinned), View(pageable)}) {
    for (const Launch launch : {Launch::resident, Launch::per_lease}) {
      ObserverCheck observers;
      const RunOptions options = observers.watching({.policy = Policy::dynamic, .launch = launch});
      const ParsedDump dump =
          observers.check(histogram(runtime, samples, small_tasks, options).report);
      EXPECT_GT(dump["yoke.tasks::cpu"], 0);
      EXPECT_GT(dump["yoke.tasks::gpu"], 0);
      EXPECT_EQ(dump["yoke.roi.emulated"], GetParam() == Rig::emulated);
    }
  }
}

TEST_P(ObservedRun, OfAPadding) {
  Buffer<double> matrix(runtime, 500UL * 1024);
  ObserverCheck observers;
  const RunOptions options = observers.watching({.policy = Policy::static_split});
  const ParsedDump dump =
      observers.check(pad(runtime, matrix, {.rows = 500, .cols = 1000, .pad = 24}, options));
  EXPECT_GE(dump["yoke.roi.end_gap"], 0);
}

TEST_P(ObservedRun, OfOneSideAlone) {
  const Buffer<std::uint8_t> samples(runtime, observed_bytes);
  for (const Policy policy : {Policy::cpu, Policy::gpu}) {
    ObserverCheck observers;
    const Report report = histogram(runtime, samples, {}, observers.watching({policy})).report;
    const ParsedDump dump = observers.check(report);
    EXPECT_EQ(dump["yoke.roi.last_side"], policy == Policy::gpu);
    EXPECT_TRUE(std::isnan(dump["yoke.roi.end_gap"]));
    for (const GpuReport& gpu : report.gpus) EXPECT_TRUE(gpu.tasks == 0 || gpu.kernel_seconds > 0);
  }
}

YOKE_ON_EACH_DEVICE(ObservedRun);

TEST(ObservedGpus, EachHasItsOwnStatsAndLane) {
  Runtime runtime(
      options_for(std::vector<EmulatedGpu>(2, {.task_delay = std::chrono::microseconds(50)})));
  const Buffer<std::uint8_t> samples(runtime, observed_bytes);
  ObserverCheck observers;
  const RunOptions options = observers.watching({.policy = Policy::gpu});
  const ParsedDump dump = observers.check(histogram(runtime, samples, small_tasks, options).report);
  EXPECT_EQ(dump["yoke.gpu0.tasks"] + dump["yoke.gpu1.tasks"], dump["yoke.roi.tasks"]);
}

/// Holds one side at its first claim until it is opened.
class ClaimGate final : public Observer {
 public:
  explicit ClaimGate(Side side) : side_(side) {}
  void open() {
    open_ = true;
    open_.notify_all();
  }
  void on_claim(Lane lane, Range /*tasks*/) override {
    if (lane.side == side_) open_.wait(false);
  }

 private:
  Side side_;
  std::atomic<bool> open_{false};
};

TEST(ObservedInFlight, ADumpAfterOneWaitSeesOneSide) {
  Runtime runtime(options_for(Rig::emulated));
  const Buffer<std::uint8_t> samples(runtime, observed_bytes);
  for (const Side late : {Side::gpu, Side::cpu}) {
    RecordedStats recorded;
    ClaimGate gate(late);
    Histogram workload(samples, {});
    yoke::Run run = runtime.launch(
        workload, {.policy = Policy::static_split, .observers = {&gate, &recorded.stats}});
    late == Side::gpu ? run.wait_cpu() : run.wait_gpu();
    const ParsedDump early = recorded.now();
    gate.open();
    const TaskCounts tasks = run.finish().tasks;

    EXPECT_EQ(early["yoke.roi.complete"], 0);
    EXPECT_EQ(early["yoke.tasks::cpu"], late == Side::cpu ? 0 : tasks.cpu);
    EXPECT_EQ(early["yoke.tasks::gpu"], late == Side::gpu ? 0 : tasks.gpu);
    EXPECT_THAT(recorded.warnings.str(),
                testing::HasSubstr(late == Side::gpu ? "without the GPU" : "without the CPU"));
    EXPECT_EQ(recorded.last()["yoke.tasks::total"], tasks.total);
    EXPECT_EQ(recorded.last()["yoke.roi.last_side"], late == Side::gpu);
    EXPECT_EQ(workload.result(), reference::histogram(samples));
  }
}

TEST(ObservedInFlight, DumpResetsFromAnotherThreadAddUpToTheRuns) {
  Runtime runtime(options_for(Rig::emulated));
  const Buffer<std::uint8_t> samples(runtime, observed_bytes);
  RecordedStats recorded({.reset_at_begin = false, .dump_at = {}});
  std::jthread sampler([&](const std::stop_token& stop) {
    for (int i = 0; i < 30 && !stop.stop_requested(); ++i) recorded.stats.dump_reset();
  });
  const RunOptions options{.policy = Policy::dynamic, .observers = {&recorded.stats}};
  std::uint64_t tasks = 0;
  for (int i = 0; i < 5; ++i) {
    tasks += histogram(runtime, samples, small_tasks, options).report.tasks.total;
  }
  sampler = {};
  recorded.stats.dump();
  double dumped = 0;
  for (const ParsedDump& dump : recorded.dumps()) dumped += dump["yoke.tasks::total"];
  EXPECT_EQ(dumped, tasks);
}

TEST(ObservedInFlight, TasksOfAFailedGpuAreCountedOnce) {
  ClaimGate gate(Side::cpu);
  std::atomic<int> received{0};
  const auto fail_later = [&](std::string_view step) {
    if (step != "receive" || ++received < 2) return;
    gate.open();
    throw GpuError("made to fail");
  };
  Runtime runtime(options_for({EmulatedGpu{.on_step = fail_later}}));
  const Buffer<std::uint8_t> samples(runtime, observed_bytes);
  ObserverCheck observers;
  const RunOptions options = observers.watching({.policy = Policy::dynamic, .observers = {&gate}});
  const ParsedDump dump = observers.check(histogram(runtime, samples, small_tasks, options).report);
  EXPECT_EQ(dump["yoke.tasks::gpu"], 0);
  EXPECT_GT(dump["yoke.gpu0.dropped"], 0);
}

TEST(ObservedInFlight, ASecondRunIsRefusedAndDoesNotSpoilTheFirst) {
  Runtime runtime(options_for(Rig::none));
  const std::vector<std::uint8_t> samples(observed_bytes);
  ObserverCheck observers;
  Histogram workload(samples, {});
  yoke::Run first = runtime.launch(workload, observers.watching({}));
  EXPECT_THROW(histogram(runtime, samples, {}, observers.watching({})), InvalidArgument);
  observers.check(first.finish());
}

}  // namespace
}  // namespace yoke::test

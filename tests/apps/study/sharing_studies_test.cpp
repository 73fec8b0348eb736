#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "commands/built_in.hpp"
#include "study/placements.hpp"
#include "study/waiting.hpp"
#include "support/rig.hpp"
#include "yoke/error.hpp"

namespace yoke::study {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::string run_study(const std::string& name, const StudyRequest& request) {
  const std::vector<Study> studies = built_in_studies();
  return std::ranges::find(studies, name, &Study::name)->run(request);
}

/// Makes one side end first, however fast the threads run: in the run after close(), it holds the
/// other side's claims until the caller's first wait has returned and been dumped.
class LateSideGate final : public Observer {
 public:
  /// Only claims that reach `from_task` are held.
  void close(Side first, std::uint64_t from_task) {
    first_ = first;
    from_task_ = from_task;
    closed_ = true;
  }

 private:
  void on_claim(Lane lane, Range tasks) override {
    if (lane.side != first_ && tasks.end > from_task_) closed_.wait(true);
  }
  void on_sync(SyncPoint point) override {
    if (point == SyncPoint::after_launch) return;
    closed_ = false;
    closed_.notify_all();
  }

  Side first_ = Side::cpu;
  std::uint64_t from_task_ = 0;
  std::atomic<bool> closed_{false};
};

class SharingStudy : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) gpu = runtime.gpus().front();
  }
  void TearDown() override { std::remove(svg_path_.c_str()); }

  [[nodiscard]] StudyRequest request(const std::string& workload) {
    StudyRequest made;
    const std::vector<plugin::Command> commands = cli::built_in_commands();
    made.workload = *std::ranges::find(commands, workload, &plugin::Command::name);
    for (const plugin::Option& option : made.workload.options) {
      made.arguments.set_fallback(option.name, {option.fallback});
    }
    made.options.given.set("--svg", {svg_path_});
    made.options.given.set("--waits", {"1"});
    made.options.given.set("--steps", {"4"});
    made.options.given.set("--reps", {"1"});
    made.options.runtime = test::options_for(GetParam());
    made.options.runtime.threads = 2;
    made.options.data.read.size = 1 << 20;
    made.options.json = true;
    return made;
  }

  [[nodiscard]] std::string svg() const {
    std::ostringstream text;
    text << std::ifstream(svg_path_).rdbuf();
    return text.str();
  }

  GpuInfo gpu;

 private:
  std::string svg_path_ = testing::TempDir() + "yoke-study-" + std::to_string(getpid()) + ".svg";
};

void expect_early_dumps_to_miss_work(StudyRequest request, Side first, bool in_place) {
  SCOPED_TRACE(scenario_name(first));
  LateSideGate gate;
  request.options.run.observers = {&gate};
  LoadedWorkload workload(request);
  PlacementExperiment experiment(workload);
  // The early side gets one task. In place, each task waits for the one before it, so only the last
  // can be held.
  const bool cpu_first = first == Side::cpu;
  const auto tasks = static_cast<double>(workload.tasks());
  gate.close(first, in_place ? workload.tasks() - 1 : 0);
  const Scenario found = experiment.observe(first, (cpu_first ? 1.5 : tasks - 0.5) / tasks);

  EXPECT_EQ(found.run.report.cpu_end_seconds < found.run.report.gpu_end_seconds, cpu_first);
  ASSERT_EQ(found.placements.size(), 4);
  for (const PlacedDump& one : found.placements) {
    SCOPED_TRACE(name(one.point));
    const double early_side = cpu_first ? one.cpu_done : one.gpu_done;
    const double late_side = cpu_first ? one.gpu_done : one.cpu_done;
    if (one.point == SyncPoint::after_both) {
      EXPECT_TRUE(one.complete && early_side == 1 && late_side == 1);
      EXPECT_EQ(one.verdict(), "right");
    } else if (one.point == SyncPoint::after_launch) {
      EXPECT_TRUE(!one.complete && late_side < 1 && one.time_error < 0);
    } else if (one.point == (cpu_first ? SyncPoint::after_cpu_join : SyncPoint::after_gpu_sync)) {
      EXPECT_TRUE(!one.complete && early_side == 1 && late_side < 1);
      EXPECT_EQ(one.verdict(), cpu_first ? "wrong: misses GPU work" : "wrong: misses CPU work");
    } else {
      EXPECT_EQ(one.verdict(), "right only by luck");
    }
  }
}

TEST_P(SharingStudy, EarlyDumpsMissWork) {
  for (const Side first : {Side::cpu, Side::gpu}) {
    expect_early_dumps_to_miss_work(request("hist"), first, /*in_place=*/false);
  }
}

TEST_P(SharingStudy, EarlyDumpsMissWorkInPlace) {
  StudyRequest padding = request("pad");
  padding.arguments.set("--pad", {"24"});
  padding.options.data.read = {.rows = 256, .cols = 1000};
  for (const Side first : {Side::cpu, Side::gpu}) {
    expect_early_dumps_to_miss_work(padding, first, /*in_place=*/true);
  }
}

// Which orders it finds is up to the threads, so this holds for any.
TEST_P(SharingStudy, SyncAccountsForBothOrders) {
  const json found = json::parse(run_study("sync", request("hist")));
  EXPECT_EQ(found.at("runs").size() + found.at("never_first").size(), 2);
  EXPECT_EQ(found.at("placements").size(), 4 * found.at("runs").size());
  for (const json& run : found.at("runs")) {
    EXPECT_THAT(svg(), HasSubstr(run.at("first") == "cpu" ? "CPU ends first" : "GPU ends first"));
  }
  EXPECT_EQ(found.at("device"), gpu.name);
  EXPECT_EQ(found.at("waits").size(), 6);
  EXPECT_THAT(svg(), HasSubstr(gpu.name));
}

TEST_P(SharingStudy, SyncGivesADifferenceOnlyBeyondTheSpread) {
  StudyRequest thrice = request("hist");
  const json once = json::parse(run_study("sync", thrice));
  EXPECT_TRUE(once.at("runs").at(0).at("difference").is_null());
  EXPECT_TRUE(once.at("placements").at(0).at("spread").is_null());

  thrice.options.given.set("--reps", {"3"});
  thrice.options.reps = 3;
  const json found = json::parse(run_study("sync", thrice));
  for (const json& dump : found.at("placements")) EXPECT_GE(dump.at("spread").get<double>(), 0);
  for (const json& run : found.at("runs")) {
    const auto time = [&](const std::string& order) {
      return MedianTime{run.at(order + "_seconds"), run.at(order + "_spread").get<double>()};
    };
    EXPECT_EQ(run.at("difference").get<double>(),
              difference(time("join_gpu_then_cpu"), time("join_cpu_then_gpu")));
  }
}

TEST_P(SharingStudy, AlphaGivesTheCpuEachShare) {
  StudyRequest small = request("hist");
  small.options.verify = true;
  const json found = json::parse(run_study("alpha", small));
  ASSERT_EQ(found.at("static").size(), 5);
  for (const json& split : found.at("static")) {
    EXPECT_EQ(split.at("cpu_share"), split.at("alpha"));
    EXPECT_LE(found.at("best_static").at("seconds"), split.at("seconds"));
  }
  EXPECT_GT(found.at("dynamic").at("seconds"), 0);
  EXPECT_GT(found.at("auto").at("seconds"), 0);

  small.options.json = false;
  EXPECT_THAT(run_study("alpha", small), testing::AllOf(HasSubstr("0.75"), HasSubstr(gpu.name)));
  EXPECT_THAT(svg(), HasSubstr("dynamic"));
}

TEST_P(SharingStudy, TimelineDrawsBothSidesOfOneRun) {
  StudyRequest halves = request("hist");
  halves.options.run.policy = Policy::static_split;
  halves.options.run.alpha = 0.5;
  const json found = json::parse(run_study("timeline", halves));
  EXPECT_EQ(2 * found.at("cpu_tasks").get<int>(), found.at("total_tasks"));
  EXPECT_THAT(svg(), testing::AllOf(HasSubstr("CPU claims"), HasSubstr("GPU leases"),
                                    HasSubstr("collecting the GPU's results")));
}

TEST_P(SharingStudy, RefusesWhatItCannotStudy) {
  StudyRequest one_task = request("hist");
  one_task.options.data.read.size = 10;
  EXPECT_THROW(run_study("sync", one_task), InvalidArgument);
  StudyRequest no_device = request("hist");
  no_device.options.runtime.devices = Devices::none();
  EXPECT_THROW(run_study("alpha", no_device), InvalidArgument);
  StudyRequest fixed_split = request("hist");
  fixed_split.options.given.set("--alpha", {"0.5"});
  EXPECT_THROW(run_study("alpha", fixed_split), InvalidArgument);
  EXPECT_EQ(svg(), "");
}

TEST_P(SharingStudy, NoWaitReturnsBeforeItsKernelEnds) {
  for (const WaitCost& cost : measure_waiting(gpu, 1, {})) {
    EXPECT_GT(cost.latency.seconds, 0) << wait_name(cost.scope) << ", " << wait_name(cost.mode);
  }
}

YOKE_ON_EACH_DEVICE(SharingStudy);

}  // namespace
}  // namespace yoke::study

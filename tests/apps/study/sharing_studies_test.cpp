#include "study/sharing_studies.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "commands/commands.hpp"
#include "study/waiting.hpp"
#include "support/rig.hpp"
#include "yoke/error.hpp"

namespace yoke::study {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// Makes a small job long, and leaves the cores free, so that the test holds on a loaded machine.
class SlowClaims final : public Observer {
  void on_claim(Lane /*lane*/, Range /*tasks*/) override {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
};

class SharingStudy : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) gpu = runtime.gpus().front();
  }
  void TearDown() override { std::remove(svg_path_.c_str()); }

  [[nodiscard]] cli::StudyRequest request(const std::string& workload) {
    cli::StudyRequest made;
    const std::vector<plugin::Command> commands = cli::built_in_commands();
    made.workload = *std::ranges::find(commands, workload, &plugin::Command::name);
    for (const plugin::Option& option : made.workload.options) {
      made.arguments.set_fallback(option.name, {option.fallback});
    }
    made.arguments.set("--svg", {svg_path_});
    made.arguments.set("--waits", {"1"});
    made.arguments.set("--steps", {"4"});
    made.arguments.set("--reps", {"1"});
    made.options.runtime = test::options_for(GetParam());
    made.options.runtime.threads = 2;
    made.options.run.observers = {&slow_claims_};
    made.options.data.read.size = 16 << 20;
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
  SlowClaims slow_claims_;
  std::string svg_path_ = testing::TempDir() + "yoke-study-" + std::to_string(getpid()) + ".svg";
};

void expect_orders(const json& found, std::size_t orders = 2) {
  ASSERT_EQ(found.at("placements").size(), 4 * orders) << found;
  for (const json& one : found.at("placements")) {
    SCOPED_TRACE(one.dump());
    const bool cpu_first = one.at("first") == "cpu";
    const auto early_side = one.at(cpu_first ? "cpu_done" : "gpu_done").get<double>();
    const auto late_side = one.at(cpu_first ? "gpu_done" : "cpu_done").get<double>();
    if (one.at("name") == "after-both") {
      EXPECT_TRUE(one.at("complete") == true && early_side == 1 && late_side == 1);
      EXPECT_EQ(one.at("verdict"), "right");
    } else if (one.at("name") == "after-launch") {
      EXPECT_TRUE(one.at("complete") == false && late_side < 1 && one.at("time_error") < 0);
    } else if (one.at("name") == (cpu_first ? "after-cpu-join" : "after-gpu-sync")) {
      EXPECT_TRUE(one.at("complete") == false && early_side == 1 && late_side < 1);
      EXPECT_EQ(one.at("verdict"), cpu_first ? "wrong: misses GPU work" : "wrong: misses CPU work");
    } else {
      EXPECT_EQ(one.at("verdict"), "right only by luck");
    }
  }
  for (const json& run : found.at("runs")) {
    EXPECT_EQ(run.at("cpu_end_seconds") < run.at("gpu_end_seconds"), run.at("first") == "cpu");
  }
}

TEST_P(SharingStudy, SyncShowsEarlyDumpsMissingWork) {
  const json found = json::parse(sync_study().run(request("hist")));
  // compute-sanitizer can slow a kernel so much that no share lets the GPU end first.
  const bool one_order = test::quick() && GetParam() == test::Rig::gpu &&
                         found.at("never_first") == json::array({"gpu"});
  expect_orders(found, one_order ? 1 : 2);
  EXPECT_EQ(found.at("device"), gpu.name);
  EXPECT_EQ(found.at("waits").size(), 6);
  EXPECT_THAT(svg(), testing::AllOf(HasSubstr(one_order ? "CPU ends first" : "GPU ends first"),
                                    HasSubstr(gpu.name)));
}

TEST_P(SharingStudy, SyncFindsBothOrdersForAJobInPlace) {
  cli::StudyRequest padding = request("pad");
  padding.arguments.set("--pad", {"24"});
  padding.options.data.read = {.rows = 2048, .cols = 1000};
  const json found = json::parse(sync_study().run(padding));
  // A sanitizer can slow a GPU until no share is small enough for it to end first.
  expect_orders(found, test::quick() && found.at("never_first") == json::array({"gpu"}) ? 1 : 2);
}

TEST_P(SharingStudy, AlphaGivesTheCpuEachShare) {
  cli::StudyRequest small = request("hist");
  small.options.data.read.size = 1 << 20;
  small.options.verify = true;
  const json found = json::parse(alpha_study().run(small));
  ASSERT_EQ(found.at("static").size(), 5);
  for (const json& split : found.at("static")) {
    EXPECT_EQ(split.at("cpu_share"), split.at("alpha"));
    EXPECT_LE(found.at("best_static").at("seconds"), split.at("seconds"));
  }
  EXPECT_GT(found.at("dynamic").at("cpu_share"), 0);
  EXPECT_GT(found.at("auto").at("seconds"), 0);

  small.options.json = false;
  EXPECT_THAT(alpha_study().run(small), testing::AllOf(HasSubstr("0.75"), HasSubstr(gpu.name)));
  EXPECT_THAT(svg(), HasSubstr("dynamic"));
}

TEST_P(SharingStudy, RefusesWhatItCannotStudy) {
  cli::StudyRequest one_task = request("hist");
  one_task.options.data.read.size = 10;
  EXPECT_THROW(sync_study().run(one_task), InvalidArgument);
  cli::StudyRequest no_device = request("hist");
  no_device.options.runtime.devices = Devices::none();
  EXPECT_THROW(alpha_study().run(no_device), InvalidArgument);
  cli::StudyRequest fixed_split = request("hist");
  fixed_split.arguments.set("--alpha", {"0.5"});
  EXPECT_THROW(alpha_study().run(fixed_split), InvalidArgument);
  EXPECT_EQ(svg(), "");
}

TEST_P(SharingStudy, NoWaitReturnsBeforeItsKernelEnds) {
  for (const WaitCost& cost : measure_waiting(gpu, 1, {})) {
    EXPECT_GT(cost.latency, 0) << wait_name(cost.scope) << ", " << wait_name(cost.mode);
  }
}

YOKE_ON_EACH_DEVICE(SharingStudy);

}  // namespace
}  // namespace yoke::study

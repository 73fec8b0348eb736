#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>

#include "study/barrier_bench.hpp"
#include "study/comparison.hpp"
#include "support/rig.hpp"

namespace yoke::study {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string chart_path() {
  return testing::TempDir() + "yoke-study-" + std::to_string(getpid()) + ".svg";
}

TEST(KernelStudies, SayThatTheyNeedARealGpu) {
  for (const cli::Study& study : {reduce_study(), barrier_study()}) {
    cli::StudyRequest request;
    request.options.runtime.devices = Devices::none();
    EXPECT_THAT([&] { study.run(request); }, ThrowsMessage<Unsupported>(HasSubstr("real GPU")));
    request.options.runtime.devices = Devices::emulated();
    EXPECT_THAT([&] { study.run(request); }, ThrowsMessage<Unsupported>(HasSubstr("emulated")));
  }
}

TEST(KernelStudies, VariantsTakeTurnsAndTheWarmupIsDropped) {
  cli::StudyRequest request;
  request.arguments.set("--reps", {"3"});
  request.options.reps = 3;
  double calls = 0;
  Comparison comparison{.variants = {"one", "other"}};
  comparison.measure(request, 1, [&](std::size_t) { return ++calls; });
  EXPECT_THAT(comparison.rows.at(0).seconds, ElementsAre(5, 6));
}

TEST(KernelStudies, AComparisonShowsEachTimeInEachForm) {
  const Comparison comparison{.variant_name = "way",
                              .size_name = "elements",
                              .bytes_per_item = 4,
                              .variants = {"quick", "slow"},
                              .rows = {{1'000'000, {0.001, 0.004}}, {8'000'000, {0.002, 0.016}}}};
  const std::string path = chart_path();
  const auto report = [&](bool json) {
    cli::StudyRequest request;
    request.options.json = json;
    io::OutputFile chart(path);
    return comparison.report(request, chart, {{"study", "ways"}});
  };
  EXPECT_THAT(report(false), AllOf(ContainsRegex("1000000 +1.00 ms +4.00 ms"),
                                   ContainsRegex("8000000 +16.0 GB/s +2.00 GB/s")));
  EXPECT_THAT(report(true), HasSubstr(R"({"way":"slow","elements":8000000,"seconds":0.016})"));
  EXPECT_THAT((std::ostringstream() << std::ifstream(path).rdbuf()).str(),
              AllOf(HasSubstr("quick"), HasSubstr("rate (GB/s)")));
  std::remove(path.c_str());
}

class GpuStudies : public testing::Test {
 protected:
  void SetUp() override {
    YOKE_REQUIRE_GPU(runtime);
    request.arguments.set("--svg", {chart});
    request.arguments.set("--reps", {"1"});
    request.arguments.set("--warmup", {"0"});
    request.options.json = true;
  }
  void TearDown() override { std::remove(chart.c_str()); }

  Runtime runtime;
  cli::StudyRequest request;
  std::string chart = chart_path();
};

TEST_F(GpuStudies, ReduceTimesTheStrategiesAndDrawsThem) {
  request.options.data.read.size = 70'001;
  EXPECT_THAT(reduce_study().run(request),
              HasSubstr(R"({"strategy":"cooperative","elements":70001,"seconds":)"));
  EXPECT_EQ(access(chart.c_str(), R_OK), 0);
}

TEST_F(GpuStudies, BarrierTimesTheWaysAndDrawsThem) {
  request.options.run.blocks = 7;
  request.options.run.block_threads = 96;
  EXPECT_THAT(barrier_study().run(request),
              HasSubstr(R"({"barrier":"lock","blocks":7,"seconds":)"));
  EXPECT_EQ(access(chart.c_str(), R_OK), 0);
}

TEST_F(GpuStudies, EachBarrierWorksAtTheResidentLimitAndIsRefusedAboveIt) {
  const std::unique_ptr<BarrierBench> bench = make_barrier_bench(runtime, 1024);
  const unsigned limit = bench->resident_limit();
  for (const GridSync sync : all_grid_syncs) {
    // A sanitizer adds to the kernels, so that fewer blocks may fit than the occupancy says.
    EXPECT_NO_THROW(bench->time(sync, test::quick() ? 8 : limit)) << name(sync);
    EXPECT_THAT([&] { bench->time(sync, limit + 1); },
                ThrowsMessage<InvalidArgument>(HasSubstr("the limit is " + std::to_string(limit))));
  }
}

}  // namespace
}  // namespace yoke::study

#include <gmock/gmock.h>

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

TEST(KernelStudies, SayThatTheyNeedARealGpu) {
  for (const auto study : {reduce_study, barrier_study}) {
    StudyRequest request;
    request.options.runtime.devices = Devices::none();
    EXPECT_THAT([&] { study(request); }, ThrowsMessage<Unsupported>(HasSubstr("real GPU")));
    request.options.runtime.devices = Devices::emulated();
    EXPECT_THAT([&] { study(request); }, ThrowsMessage<Unsupported>(HasSubstr("emulated")));
  }
}

TEST(KernelStudies, VariantsTakeTurnsAndTheWarmupIsDropped) {
  StudyRequest request;
  request.options.given.set("--reps", {"3"});
  request.options.reps = 3;
  double calls = 0;
  Comparison comparison{.variants = {"one", "other"}};
  comparison.measure(request, 1, [&](std::size_t) { return ++calls; });
  EXPECT_THAT(comparison.rows.at(0).seconds, ElementsAre(5, 6));
  EXPECT_THAT(comparison.rows.at(0).spreads, ElementsAre(4.0 / 5, 4.0 / 6));
}

TEST(Repeats, TheTypicalRunIsTheMedianOfThoseThatWereTimed) {
  std::vector<double> times{0.5, 9, 3, 7};
  const auto timings = repeat({.warmup = 1, .reps = 3}, [&, next = 0U](bool timed) mutable {
    EXPECT_EQ(timed, next != 0);
    return Report{.seconds = times.at(next++)};
  });
  EXPECT_THAT(timings.seconds, ElementsAre(3, 7, 9));
  EXPECT_EQ(timings.typical.seconds, 7);
}

TEST(Repeats, AStopRequestEndsThem) {
  std::stop_source stop;
  const auto run = [&](bool) { return stop.request_stop() ? 1.0 : 2.0; };
  EXPECT_THROW(repeat({.reps = 2, .stop = stop.get_token()}, run), Cancelled);
}

TEST(KernelStudies, AComparisonShowsEachTimeInEachForm) {
  const Comparison comparison{.variant_name = "way",
                              .size_name = "elements",
                              .bytes_per_item = 4,
                              .variants = {"quick", "slow"},
                              .rows = {{1'000'000, {0.001, 0.004}}, {8'000'000, {0.002, 0.016}}}};
  const StudyResult result = comparison.report({{"study", "ways"}});
  EXPECT_THAT(result.text, AllOf(ContainsRegex("1000000 +1.00 ms +4.00 ms"),
                                 ContainsRegex("8000000 +16.0 GB/s +2.00 GB/s")));
  EXPECT_THAT(result.json.dump(),
              HasSubstr(R"({"way":"slow","elements":8000000,"seconds":0.016})"));
  EXPECT_THAT(result.files.at("--svg"), AllOf(HasSubstr("quick"), HasSubstr("rate (GB/s)")));
}

TEST(KernelStudies, AVariantWithinTheSpreadIsNotBehind) {
  const Comparison comparison{.variant_name = "way",
                              .size_name = "blocks",
                              .variants = {"quick", "noisy", "slow"},
                              .rows = {{7, {1, 1.25, 2}, {0.1, 0.5, 0.1}}}};
  const StudyResult result = comparison.report({});
  EXPECT_THAT(result.text, AllOf(ContainsRegex("7 +10.0% +50.0% +10.0%"),
                                 ContainsRegex("7 +fastest +none +\\+100.0%")));
  EXPECT_THAT(result.json.dump(), HasSubstr(R"("seconds":1.25,"spread":0.5,"difference":0.0})"));
}

class GpuStudies : public testing::Test {
 protected:
  void SetUp() override {
    YOKE_REQUIRE_GPU(runtime);
    request.options.given.set("--reps", {"1"});
    request.options.given.set("--warmup", {"0"});
  }

  Runtime runtime;
  StudyRequest request;
};

TEST_F(GpuStudies, ReduceTimesTheStrategiesAndDrawsThem) {
  request.options.data.read.size = 70'001;
  const StudyResult result = reduce_study(request);
  EXPECT_THAT(result.json.dump(),
              HasSubstr(R"({"strategy":"cooperative","elements":70001,"seconds":)"));
  EXPECT_THAT(result.files.at("--svg"), HasSubstr("cooperative"));
}

TEST_F(GpuStudies, BarrierTimesTheWaysAndDrawsThem) {
  request.options.run.blocks = 7;
  request.options.run.block_threads = 96;
  const StudyResult result = barrier_study(request);
  EXPECT_THAT(result.json.dump(), HasSubstr(R"({"barrier":"lock","blocks":7,"seconds":)"));
  EXPECT_THAT(result.files.at("--svg"), HasSubstr("lock"));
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

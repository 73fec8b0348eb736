// The histogram's rules, against counts worked out by hand or by numpy.
#include "yoke/histogram.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "support/placed.hpp"
#include "support/rig.hpp"
#include "workloads/shortcut_samples.hpp"

namespace yoke::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

class HistogramRules : public OnDevice {
 protected:
  /// The reference's result, once the CPU and the GPU have each been seen to give the same.
  HistogramResult count(View samples, HistogramOptions options) {
    HistogramResult expected = reference::histogram(samples, options);
    for (const Policy policy : {Policy::cpu, Policy::gpu}) {
      for (const Split split : {Split::input, Split::output}) {
        // An emulated GPU would read every sample once for each bin.
        if (split == Split::output && expected.counts.size() > 400 && GetParam() == Rig::emulated)
          continue;
        options.split = split;
        const HistogramResult result = histogram(runtime, samples, options, {.policy = policy});
        EXPECT_TRUE(result == expected) << name(policy) << ", split " << static_cast<int>(split);
      }
    }
    return expected;
  }

  std::string refusal(View samples, const HistogramOptions& options) {
    return thrown_by<InvalidArgument>(
        [&] { histogram(runtime, samples, options, {.policy = Policy::gpu}); });
  }

  /// Each edge belongs to the bin above it, and the value just under it to the bin below.
  template <class Real>
  void expect_edges_decide(Interval range, std::uint64_t bins) {
    const HistogramOptions options{.bins = bins, .range = range};
    std::vector<Real> samples;
    for (const double edge : reference::histogram(samples, options).edges) {
      samples.push_back(static_cast<Real>(edge));
      samples.push_back(std::nextafter(samples.back(), -std::numeric_limits<Real>::infinity()));
    }
    const HistogramResult result = count(samples, options);
    EXPECT_EQ(std::ranges::count(result.counts, 2), bins - 1) << range.lo << ".." << range.hi;
    EXPECT_EQ(result.counts.back(), 3);
    EXPECT_EQ(result.below, 1);
  }
};

template <class T>
std::vector<T> counting_up(std::size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST_P(HistogramRules, SamplesOnAndJustUnderEveryEdge) {
  expect_edges_decide<double>({0.1, 0.9}, 100);
  expect_edges_decide<float>({0, 7}, 6);
  expect_edges_decide<float>({-1e-3, 17.3}, 999);
  // So narrow that the edges round unevenly, so wide that their distance overflows, and subnormal.
  expect_edges_decide<float>({1e6, 1e6 + 7}, 100);
  expect_edges_decide<float>({-3e38, 3e38}, 10);
  expect_edges_decide<double>({0, 1e-320}, 5);
}

TEST_P(HistogramRules, EdgesAreNotFused) {
  const auto edges = count(std::vector<double>{}, {.bins = 100, .range = Interval{0.1, 0.9}}).edges;
  int changed_by_fusing = 0;
  for (int i = 0; i < 100; ++i) {
    const volatile double product = i * ((0.9 - 0.1) / 100);
    EXPECT_EQ(edges[i], product + 0.1);
    changed_by_fusing += std::fma(i, (0.9 - 0.1) / 100, 0.1) != edges[i] ? 1 : 0;
  }
  EXPECT_GT(changed_by_fusing, 0);
}

TEST_P(HistogramRules, WholeNumbersOnEdgesLeaveNoSpikes) {
  const HistogramOptions options{.bins = 49, .range = Interval{0, 49}};
  EXPECT_THAT(count(counting_up<std::int32_t>(49), options).counts, testing::Each(1));
  EXPECT_THAT(count(counting_up<float>(49), options).counts, testing::Each(1));
}

TEST_P(HistogramRules, ABinsWidthNeedNotBeWhole) {
  EXPECT_THAT(count(counting_up<std::int64_t>(10), {.bins = 4, .range = Interval{0, 10}}).counts,
              ElementsAre(3, 2, 3, 2));
}

TEST_P(HistogramRules, CountsFollowTheRoundedEdges) {
  const HistogramResult result =
      count(counting_up<std::uint16_t>(4096), {.bins = 364, .range = Interval{0, 4096}});
  for (std::size_t bin = 0; bin < 364; ++bin) {
    ASSERT_EQ(result.counts[bin], std::ceil(result.edges[bin + 1]) - std::ceil(result.edges[bin]));
  }
}

TEST_P(HistogramRules, TheRangeNeedNotFitTheType) {
  EXPECT_THAT(
      count(std::vector<std::uint8_t>{0, 127, 128, 255}, {.bins = 2, .range = Interval{0, 256}})
          .counts,
      ElementsAre(2, 2));
  EXPECT_THAT(count(std::vector<std::int32_t>{INT32_MIN, -1, 0, INT32_MAX},
                    {.bins = 2, .range = Interval{-0x1p31, 0x1p31}})
                  .counts,
              ElementsAre(2, 2));
  EXPECT_THAT(count(std::vector<std::int64_t>{INT64_MIN, -1, 0, INT64_MAX}, {.bins = 2}).counts,
              ElementsAre(2, 2));
  EXPECT_THAT(count(std::vector<std::uint64_t>{0, UINT64_MAX}, {.bins = 3}).counts,
              ElementsAre(1, 0, 1));
  EXPECT_EQ(count(std::vector<std::int16_t>{-5, 5}, {.range = Interval{1e6, 2e6}}).below, 2);
  EXPECT_EQ(count(std::vector<std::uint32_t>{0, 1}, {.range = Interval{0.25, 0.75}}).above, 1);
}

TEST_P(HistogramRules, TheLastBinIsClosed) {
  const HistogramResult result =
      count(std::vector<std::uint8_t>{9, 10, 200, 201}, {.bins = 2, .range = Interval{10, 200}});
  EXPECT_THAT(result.counts, ElementsAre(1, 1));
  EXPECT_EQ(result.below, 1);
  EXPECT_EQ(result.above, 1);
}

TEST_P(HistogramRules, NanAndInfinityAreLeftOutAndReported) {
  const std::vector<float> samples{NAN, -INFINITY, -0.0F, 1, INFINITY, -NAN};
  const HistogramResult result = count(samples, {.bins = 2, .range = Interval{0, 1}});
  EXPECT_TRUE(result == (HistogramResult{{1, 1}, {0, 0.5, 1}, 1, 1, 2}));
}

TEST_P(HistogramRules, TheDefaultRangeSpansTheSamples) {
  EXPECT_THAT(count(std::vector<std::int8_t>{-8, 3, 4}, {.bins = 2}).edges, ElementsAre(-8, -2, 4));
  EXPECT_THAT(count(std::vector<double>{3, 3}, {.bins = 2}).edges, ElementsAre(2.5, 3, 3.5));
  EXPECT_THAT(count(std::vector<std::uint16_t>{}, {.bins = 2}).edges, ElementsAre(0, 0.5, 1));
  // Worked out in double and then rounded, unlike the edges that come from f32 samples.
  EXPECT_EQ(count(std::vector<float>{}, {.bins = 10}).edges[9], 0.9F);
  EXPECT_EQ(count(std::vector<float>{0, 1}, {.bins = 10}).edges[9], 9 * 0.1F);
}

TEST_P(HistogramRules, OneBinForEachInteger) {
  const HistogramResult result = count(std::vector<std::int32_t>{-1, 2, 2}, {.bins = each_integer});
  EXPECT_THAT(result.counts, ElementsAre(1, 0, 0, 2));
  EXPECT_THAT(result.edges, ElementsAre(-1.5, -0.5, 0.5, 1.5, 2.5));
  EXPECT_EQ(
      count(std::vector<std::uint8_t>{4, 5, 6}, {.bins = each_integer, .range = Interval{4, 5}})
          .above,
      1);
}

constexpr std::int64_t epoch = 1'700'000'000'000'000'001;

TEST_P(HistogramRules, GivenEdgesKeep64Bits) {
  const auto times = counting_up<std::int64_t>(100, epoch);
  EXPECT_THAT(count(times, {.exact_edges = {epoch, epoch + 30, epoch + 99}}).counts,
              ElementsAre(30, 70));
  // Too wide for cells, with edges that no sample can pass.
  EXPECT_THAT(count(times, {.exact_edges = {-INFINITY, 0.5, epoch + 7, 1e30, INFINITY}}).counts,
              ElementsAre(0, 7, 93, 0));
  const std::vector<std::uint64_t> top{0, UINT64_MAX - 2, UINT64_MAX - 1, UINT64_MAX};
  EXPECT_THAT(count(top, {.exact_edges = {0, 1, UINT64_MAX - 1, UINT64_MAX}}).counts,
              ElementsAre(1, 1, 2));
  EXPECT_THAT(count(top, {.edges = {0, 1, 0x1p64, 0x1p65}}).counts, ElementsAre(1, 3, 0));
}

TEST_P(HistogramRules, EvenBinsOfLargeIntegersAreExact) {
  const auto times = counting_up<std::int64_t>(100, epoch);
  const HistogramResult result = count(times, {.bins = 4});
  EXPECT_THAT(result.counts, ElementsAre(25, 25, 25, 25));
  EXPECT_THAT(result.exact_edges,
              ElementsAre(epoch, epoch + 25, epoch + 50, epoch + 75, epoch + 99));
  EXPECT_THAT(count(times, {.bins = each_integer}).counts, AllOf(SizeIs(100), testing::Each(1)));
  EXPECT_THAT(count(std::vector{epoch}, {.bins = 4}).counts, ElementsAre(0, 0, 1, 0));

  for (const std::int64_t width : {std::int64_t{3}, std::int64_t{5001}, epoch / 7}) {
    std::vector<std::int64_t> samples;
    for (std::int64_t edge = 0; edge <= 9; ++edge) {
      for (const int beside : {-1, 0, 1}) samples.push_back(edge * width - epoch + beside);
    }
    const HistogramResult beside =
        count(samples, {.bins = 9, .range = Interval{-epoch, 9.0L * width - epoch}});
    EXPECT_THAT(beside.counts, ElementsAre(3, 3, 3, 3, 3, 3, 3, 3, 4)) << width;
    EXPECT_EQ(beside.below + beside.above, 2) << width;
  }
}

TEST_P(HistogramRules, LogEdgesThatAreRationalAreExact) {
  const auto expect_edges = [&]<class T>(const std::vector<T>& edges) {
    std::vector<std::uint64_t> expected(edges.size() - 1, 1);
    expected.back() = 2;
    const HistogramResult result = count(edges, {.bins = expected.size(), .log = true});
    EXPECT_EQ(result.counts, expected) << edges.front() << " to " << edges.back();
    for (std::size_t at = 0; at < edges.size(); ++at) {
      EXPECT_EQ(result.edges[at], static_cast<double>(edges[at]));
      EXPECT_TRUE(result.exact_edges.empty() || result.exact_edges[at] == edges[at]);
    }
  };
  for (const std::uint64_t base : {2, 3, 7, 10, 12}) {
    for (std::vector<std::uint64_t> powers{base % 4 + 1}; powers.back() <= UINT64_MAX / base;) {
      powers.push_back(powers.back() * base);
      expect_edges(powers);
    }
  }
  expect_edges(std::vector{1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0});
  expect_edges(std::vector{1e-300, 1e-150, 1.0, 1e150, 1e300});
  expect_edges(std::vector{1e-3F, 0.01F, 0.1F, 1.0F, 10.0F, 100.0F});
  expect_edges(std::vector{0x1p-90, 0x1p-60, 0x1p-30, 1.0, 0x1p30});
  expect_edges(std::vector{1.0 / 27, 1.0 / 9, 1.0 / 3, 1.0, 3.0, 9.0});
  expect_edges(std::vector{1.0, 1.1, 1.21, 1.331, 1.4641});
  const auto halves = count(std::vector{1, 4096}, {.bins = 24, .log = true}).edges;
  EXPECT_EQ(halves[10], 32);
  EXPECT_DOUBLE_EQ(halves[11], 32 * std::sqrt(2.0));
}

TEST_P(HistogramRules, MoreBinsThanSharedMemoryOrAWorkerHolds) {
  for (const std::uint64_t bins : {std::uint64_t{70'000}, max_bins}) {
    if (bins == max_bins && quick()) continue;
    const std::vector<double> samples{0, 0.5, 69'999, 69'999, static_cast<double>(bins), -1, NAN};
    const HistogramOptions options{
        .bins = bins, .range = Interval{0, static_cast<double>(bins)}, .task_size = 2};
    const HistogramRun result =
        histogram(runtime, samples, options, {.policy = Policy::static_split});
    EXPECT_EQ(result.counts[0], 2);
    EXPECT_EQ(result.counts[69'999], bins == max_bins ? 2 : 3);
    EXPECT_EQ(result.counts.back(), bins == max_bins ? 1 : 3);
    EXPECT_EQ(result.below + result.nan, 2);
  }
}

TEST(HistogramCpu, ASplitByOutputOfMoreBinsThanAWorkerHolds) {
  Runtime runtime(options_for(Rig::none));
  std::vector<float> samples(1000, 7);
  samples.insert(samples.end(), {-1, 0, 1.5e6, 1.5e6, 3e6, 4e6, NAN});
  const HistogramOptions options{
      .bins = 3'000'000, .range = Interval{0, 3e6}, .split = Split::output};
  EXPECT_TRUE(histogram(runtime, samples, options) == reference::histogram(samples, options));
}

TEST_P(HistogramRules, BytesSplitAtEveryAlignment) {
  Random random(5);
  const Values samples = random_values(random, DType::u8, 301);
  const Placed pinned(runtime, Memory::pinned, samples.view());
  const HistogramResult expected = reference::histogram(samples.view());
  for (std::uint64_t task_size = 1; task_size <= 37; task_size += task_size < 17 ? 1 : 20) {
    const HistogramResult result = histogram(runtime, pinned.view(), {.task_size = task_size},
                                             {.policy = Policy::static_split});
    EXPECT_TRUE(result == expected) << task_size;
  }
}

TEST_P(HistogramRules, AStraySampleAmongManyInsideTheRange) {
  for_each_shortcut(
      [&](View samples, const HistogramOptions& options) { count(samples, options); });
}

TEST_P(HistogramRules, FlatStretchesEndAtAnyByte) {
  std::vector<std::uint8_t> samples(40'000, 7);
  for (const std::size_t odd : {3839, 3840, 9000, 19'201, 39'999}) samples[odd] = 200;
  const HistogramResult result = count(samples, {.range = Interval{0, 256}});
  EXPECT_EQ(result.counts[7], 39'995);
  EXPECT_EQ(result.counts[200], 5);
}

TEST_P(HistogramRules, ASecondRunCountsAfresh) {
  std::vector<std::uint8_t> samples{0, 0, 200};
  Histogram workload(samples, {.bins = 2, .range = Interval{0, 256}, .task_size = 1});
  runtime.run(workload, {.alpha = 0.5});
  samples[0] = 200;
  runtime.run(workload, {.alpha = 0.5});
  EXPECT_THAT(workload.result().counts, ElementsAre(1, 2));
}

TEST_P(HistogramRules, BadRangesAndBinsAreRefusedByName) {
  const std::vector<double> ones{1, 1};
  EXPECT_THAT(refusal(std::vector<float>{1, INFINITY}, {}), HasSubstr("not finite"));
  EXPECT_THAT(refusal(std::vector<double>{1, NAN}, {}), HasSubstr("not finite"));
  EXPECT_THAT(refusal(ones, {.range = Interval{0, INFINITY}}), HasSubstr("not finite"));
  EXPECT_THAT(refusal(ones, {.range = Interval{2, 1}}), HasSubstr("reversed"));
  EXPECT_THAT(refusal(std::vector<double>{1e300}, {.bins = 4}), HasSubstr("edges"));
  EXPECT_THAT(refusal(ones, {.range = Interval{-1e308, 1e308}}), HasSubstr("edges"));
  EXPECT_THAT(refusal(std::vector<float>{1}, {.range = Interval{0, 1e39}}), HasSubstr("f32"));
  EXPECT_THAT(refusal(ones, {.bins = 0}), HasSubstr("bins"));
  EXPECT_THAT(refusal(ones, {.bins = max_bins + 1}), HasSubstr("bins"));
  EXPECT_THAT(refusal(ones, {.bins = each_integer}), HasSubstr("integer samples"));
  EXPECT_THAT(refusal(std::vector<std::int32_t>{0, 1 << 30}, {.bins = each_integer}),
              HasSubstr("limit"));
}

YOKE_ON_EACH_DEVICE(HistogramRules);

}  // namespace
}  // namespace yoke::test

// Given edges, weights, masks, groups and percentiles.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <numeric>

#include "support/each_side.hpp"
#include "support/placed.hpp"
#include "yoke/histogram.hpp"

namespace yoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> texts_of(const std::vector<Scalar>& values) {
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), &Scalar::text);
  return texts;
}

/// Whole numbers, whose sums are exact in any order.
Values whole_weights(Random& random, std::uint64_t size) {
  Values weights(random.pick(all_dtypes), size);
  dispatch(weights.view().dtype, [&]<class T>(T) {
    for (T& weight : weights.view().as<T>()) weight = static_cast<T>(random.between(0, 9));
  });
  return weights;
}

Groups random_groups(Random& random, std::uint64_t size) {
  Groups groups{random.pick(std::array{1U, 2U, 3U, 4U, 7U, 300U, 5000U}),
                random.pick(std::array{1U, 1U, 3U, 1000U, 70'000U})};
  if (!random.one_in(4)) return groups;
  while (groups.ends.size() + 1 < groups.count) groups.ends.push_back(random.between(0, size));
  groups.ends.push_back(size);
  std::ranges::sort(groups.ends);
  return groups;
}

/// A random job, with its arrays on the host and in some kind of memory.
struct SelectiveJob {
  SelectiveJob(Runtime& runtime, bool has_gpu, std::uint64_t seed)
      : random(seed),
        size(random.between(0, random.one_in(3) && !quick() ? 300'000 : 3000)),
        samples(random_values(random, random.pick(all_dtypes), size)),
        weights(whole_weights(random, size)),
        mask(values_with_zeros(random, DType::u8, size, 0.3)),
        memory(has_gpu ? random.pick(std::array{Memory::pageable, Memory::pinned, Memory::device})
                       : Memory::pageable),
        placed_samples(runtime, memory, samples.view(), random.between(0, 3)),
        placed_weights(runtime, memory, weights.view(), random.between(0, 3)),
        placed_mask(runtime, memory, mask.view(), random.between(0, 3)),
        on_host{.groups = random_groups(random, size)},
        placed(on_host) {
    if (random.one_in(2)) {
      on_host.weights = weights.view();
      placed.weights = placed_weights.view();
    }
    if (random.one_in(2)) {
      on_host.mask = mask.view();
      placed.mask = placed_mask.view();
    }
  }

  [[nodiscard]] RunOptions fit(RunOptions run) const {
    if (memory == Memory::device) run.policy = Policy::gpu;
    return run;
  }

  Random random;
  std::uint64_t size;
  Values samples;
  Values weights;
  Values mask;
  Memory memory;
  Placed placed_samples;
  Placed placed_weights;
  Placed placed_mask;
  Selection on_host;
  Selection placed;
};

class Selections : public EachSide {
 protected:
  [[nodiscard]] static bool has_gpu() { return GetParam().rig != Rig::none; }
};

TEST_P(Selections, UnevenAndInfiniteEdges) {
  const std::vector<float> samples{-5, 0, 1, 1, 2.5, 10, INFINITY, NAN};
  const HistogramResult result =
      histogram(runtime, samples, {.edges = {0, 1, 1, 2.5, INFINITY}}, run);
  EXPECT_THAT(result.counts, ElementsAre(1, 0, 2, 3));
  EXPECT_EQ(result.below, 1);
  EXPECT_EQ(result.nan, 1);
  // The nearest f32 to 0.1 is above it, and that to 0.7 below.
  EXPECT_THAT(histogram(runtime, std::vector{0.1F, 0.7F}, {.edges = {0, 0.1, 0.7, 1}}, run).counts,
              ElementsAre(0, 2, 0));
}

TEST_P(Selections, LogBinsAreDecades) {
  const std::vector<std::uint16_t> samples{1, 9, 10, 99, 100, 1000};
  const HistogramResult result = histogram(runtime, samples, {.bins = 3, .log = true}, run);
  EXPECT_THAT(result.edges, ElementsAre(1, 10, 100, 1000));
  EXPECT_THAT(result.counts, ElementsAre(2, 2, 2));
}

TEST_P(Selections, ChannelsWeightsAndAMaskAtOnce) {
  const std::vector<std::uint8_t> pixels{0, 1, 1, 1, 0, 200, 1, 0};
  const std::vector<float> weights{1, 2, 4, 8, 16, 32, 64, 128};
  const std::vector<std::uint8_t> mask{1, 1, 1, 1, 9, 0, 0, 1};
  const HistogramResult result =
      histogram(runtime, pixels, {.bins = 2, .selection = {weights, mask, {2}}}, run);
  EXPECT_THAT(result.edges, ElementsAre(0, 0.5, 1));
  EXPECT_THAT(result.sums, ElementsAre(17, 4, 128, 10));
  EXPECT_TRUE(result.counts.empty());
}

TEST_P(Selections, RandomHistogramsMatchTheReference) {
  for (std::uint64_t seed = 0; seed < (quick() ? 25 : 200); ++seed) {
    SelectiveJob job(runtime, has_gpu(), seed);
    HistogramOptions options{.bins = job.random.pick(std::array{1U, 10U, 256U, 400U}),
                             .selection = job.on_host};
    if (job.random.one_in(3)) options.range = {-50, 200};
    if (job.random.one_in(3)) options.task_size = job.random.between(100, 9000);
    if (!options.range && job.random.one_in(2))
      options.edges = {-1e30, -900, -7.5, 0, 0, 31, 100.1, 3e4, 1e9};
    const HistogramResult expected = reference::histogram(job.samples.view(), options);
    options.selection = job.placed;
    ASSERT_TRUE(histogram(runtime, job.placed_samples.view(), options, job.fit(run)) == expected)
        << seed;
  }
}

TEST_P(Selections, TheLargeTablesOfSeveralWorkersAreAllAddedUp) {
  std::vector<std::int32_t> samples(600'000);
  Random random(4);
  for (std::int32_t& sample : samples)
    sample = static_cast<std::int32_t>(random.between(0, 70'100));
  const std::vector<float> weights(samples.size(), 0.5);
  for (const Selection& selection : {Selection{}, Selection{weights}, Selection{.groups = {3}}}) {
    const HistogramOptions options{.bins = 70'000, .range = {{50, 70'050}}, .selection = selection};
    EXPECT_TRUE(histogram(runtime, samples, options, run) ==
                reference::histogram(samples, options));
  }
}

TEST_P(Selections, RandomPercentilesMatchTheReference) {
  const std::vector<double> percents{0, 0.1, 50, 50, 99.5, 100};
  for (std::uint64_t seed = 0; seed < (quick() ? 6 : 40); ++seed) {
    const SelectiveJob job(runtime, has_gpu(), seed);
    ASSERT_EQ(texts_of(percentiles(runtime, job.placed_samples.view(), percents, job.placed,
                                   job.fit(run))),
              texts_of(reference::percentiles(job.samples.view(), percents, job.on_host)))
        << seed;
  }
}

TEST_P(Selections, PercentilesOfShortGroupsMatchTheReference) {
  const std::vector<double> percents{100, 0, 37};
  Random random(3);
  for (const DType dtype : all_dtypes) {
    for (const std::uint64_t length : {1, 3, 64, 1003, 4096}) {
      const Selection groups{.groups = {task_count(5000, length), length}};
      const Values samples = random_values(random, dtype, groups.groups.count * length);
      const Placed placed(runtime, has_gpu() ? Memory::device : Memory::pageable, samples.view());
      run.policy = Policy::automatic;
      EXPECT_EQ(texts_of(percentiles(runtime, placed.view(), percents, groups, run)),
                texts_of(reference::percentiles(samples.view(), percents, groups)));
    }
  }
}

TEST_P(Selections, PercentilesAreSamples) {
  const std::vector<std::int64_t> samples{9007199254740993, -4, 7, 7};
  EXPECT_THAT(texts_of(percentiles(runtime, samples, std::array{0.0, 25.0, 26.0, 100.0}, {}, run)),
              ElementsAre("-4", "-4", "7", "9007199254740993"));
  EXPECT_THAT(texts_of(percentiles(runtime, std::vector<float>{1, NAN, 3, 4}, std::array{100.0},
                                   {.groups = {2}}, run)),
              ElementsAre("3", "nan"));
}

TEST_P(Selections, AnyOfTheThreeArraysCanBeStreamed) {
  Random random(5);
  constexpr std::uint64_t size = 200'003;
  const Values samples = random_values(random, DType::i16, size);
  const Values weights = whole_weights(random, size);
  const Values mask = values_with_zeros(random, DType::u8, size, 0.5);
  const auto reader = [](const Values& values) -> InputReader {
    return [&](std::uint64_t offset, std::span<std::byte> to) {
      std::memcpy(to.data(), static_cast<const std::byte*>(values.view().data) + offset, to.size());
    };
  };
  const InputReader read_weights = reader(weights);
  const InputReader read_mask = reader(mask);
  const HistogramResult expected =
      reference::histogram(samples.view(), {.selection = {weights.view(), mask.view(), {3}, 1}});
  for (unsigned streamed = 1; streamed < 8; ++streamed) {
    const auto view = [&](unsigned bit, const Values& values) {
      return (streamed & bit) != 0 ? View{nullptr, size, values.view().dtype} : View(values.view());
    };
    run.read_input = (streamed & 1) != 0 ? reader(samples) : InputReader{};
    const Selection selection{view(2, weights), view(4, mask), {3}, 1, &read_weights, &read_mask};
    EXPECT_TRUE(histogram(runtime, view(1, samples), {.selection = selection}, run) == expected)
        << streamed;
  }
}

YOKE_ON_EACH_SIDE(Selections);

TEST(Selection, WhatDoesNotFitIsRefused) {
  Runtime runtime(options_for(Rig::none));
  const std::vector<float> samples{0, 1, 2};
  const std::vector<float> two{1, 1};
  const auto refusal = [&](const HistogramOptions& options) {
    return thrown_by<InvalidArgument>([&] { histogram(runtime, samples, options); });
  };
  EXPECT_THAT(refusal({.edges = {0, 2, 1}}), HasSubstr("2 is followed by 1"));
  EXPECT_THAT(refusal({.edges = {0, NAN}}), HasSubstr("ascend"));
  EXPECT_THAT(refusal({.log = true}), HasSubstr("above 0"));
  EXPECT_THAT(refusal({.selection = {.weights = two}}), HasSubstr("2 elements in the weights"));
  EXPECT_THAT(refusal({.selection = {.mask = samples}}), HasSubstr("bytes"));
  EXPECT_THAT(refusal({.selection = {.groups = {2, 1, {1, 2}}}}), HasSubstr("one end for each"));
  EXPECT_THAT(refusal({.bins = max_bins, .range = Interval{0, 1}, .selection = {.groups = {1000}}}),
              HasSubstr("one run can hold"));
  EXPECT_THAT(thrown_by<InvalidArgument>([&] { percentiles(runtime, samples, std::array{101.0}); }),
              HasSubstr("0 to 100"));
  const std::vector<float> negative{1, -1, 1};
  EXPECT_THAT(thrown_by<InvalidArgument>(
                  [&] { percentiles(runtime, samples, std::array{5.0}, {negative}); }),
              HasSubstr("negative"));
}

}  // namespace
}  // namespace yoke::test

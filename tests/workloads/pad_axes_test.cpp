// Padding on any axes, in each mode, in place and apart.
#include <gmock/gmock.h>

#include <cstring>

#include "support/each_side.hpp"
#include "support/placed.hpp"
#include "yoke/histogram.hpp"
#include "yoke/pad.hpp"

namespace yoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Programs may have such constants.
constexpr PadOptions constant_matrix{.rows = 2};
constexpr HistogramOptions constant_bins{.bins = 2};
static_assert(constant_matrix.rows == constant_bins.bins);

PadOptions random_padding(Random& random) {
  PadOptions options{.fill = 7,
                     .task_size = random.one_in(2) ? 0 : random.between(1, 3000),
                     .mode = random.pick(all_pad_modes)};
  const std::uint64_t axes = random.between(1, 4);
  const std::uint64_t longest = std::array{3000U, 90U, 16U, 7U}.at(axes - 1);
  while (options.axes.size() < axes) {
    const auto amount = [&] { return random.one_in(2) ? 0 : random.between(1, longest); };
    options.axes.push_back({random.between(options.mode == PadMode::constant ? 0 : 1, longest),
                            amount(), amount(), random.one_in(4) ? 4U : 1U});
  }
  return options;
}

class PadAxes : public EachSide {};

TEST_P(PadAxes, EachModeIsNumpys) {
  const auto padded = [&](PadMode mode) {
    std::vector<std::int8_t> data{1, 2, 3, 0, 0, 0, 0, 0, 0};
    pad(runtime, data, {.fill = 9, .axes = {{3, 4, 2}}, .mode = mode}, run);
    return data;
  };
  EXPECT_THAT(padded(PadMode::constant), ElementsAre(9, 9, 9, 9, 1, 2, 3, 9, 9));
  EXPECT_THAT(padded(PadMode::edge), ElementsAre(1, 1, 1, 1, 1, 2, 3, 3, 3));
  EXPECT_THAT(padded(PadMode::reflect), ElementsAre(1, 2, 3, 2, 1, 2, 3, 2, 1));
  EXPECT_THAT(padded(PadMode::symmetric), ElementsAre(3, 3, 2, 1, 1, 2, 3, 3, 2));
  EXPECT_THAT(padded(PadMode::wrap), ElementsAre(3, 1, 2, 3, 1, 2, 3, 1, 2));
}

TEST_P(PadAxes, RandomArraysMatchTheReferenceAndComeBack) {
  for (std::uint64_t seed = 0; seed < (quick() ? 20 : 250); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const PadOptions options = random_padding(random);
    std::uint64_t size = 1;
    std::uint64_t padded_size = 1;
    for (const PadAxis& axis : options.axes) {
      size *= axis.length;
      padded_size *= axis.padded();
    }
    const Values start = random_values(random, random.pick(all_dtypes), padded_size);
    const Values original = start.first(size);
    Values expected = start;
    reference::pad(original.view(), expected.view(), options);

    const Memory memory =
        GetParam().rig == Rig::none
            ? Memory::pageable
            : random.pick(std::array{Memory::pageable, Memory::pinned, Memory::device});
    RunOptions how = run;
    if (memory == Memory::device) how.policy = Policy::gpu;
    const auto place = [&](const Values& values) {
      return Placed(runtime, memory, values.view(), random.between(0, 3));
    };

    const Placed buffer = place(start);
    pad(runtime, buffer.view(), options, how);
    ASSERT_TRUE(buffer.read_back() == expected);
    unpad(runtime, buffer.view(), options, how);
    ASSERT_TRUE(buffer.read_back().first(size) == original);

    const Placed source = place(original);
    const Placed target = place(start);
    pad_into(runtime, source.view(), target.view(), options, how);
    ASSERT_TRUE(target.read_back() == expected);
    const Placed again = place(Values(original.view().dtype, size));
    unpad_into(runtime, target.view(), again.view(), options, how);
    ASSERT_TRUE(again.read_back() == original);
  }
}

YOKE_ON_EACH_SIDE(PadAxes);

TEST(PadAxis, RoundsUpToAMultiple) {
  EXPECT_EQ((PadAxis{1000, 0, 0, 64}).padded(), 1024);
  EXPECT_EQ((PadAxis{1000, 20, 4, 64}).padded(), 1024);
  EXPECT_EQ((PadAxis{1000, 20, 5, 64}).padded(), 1088);
}

TEST(PadAxis, WhatCannotBeDoneChangesNothing) {
  Runtime runtime(options_for(Rig::none));
  std::vector<std::uint8_t> data{1, 2, 3, 4};
  EXPECT_THAT(thrown_by<InvalidArgument>(
                  [&] { pad(runtime, data, {.axes = {{0, 1, 1}}, .mode = PadMode::edge}); }),
              HasSubstr("empty"));
  EXPECT_THAT(
      thrown_by<InvalidArgument>([&] { pad(runtime, data, {.axes = {{2, UINT64_MAX, 0}}}); }),
      HasSubstr("overflows"));
  EXPECT_THAT(
      thrown_by<InvalidArgument>([&] { pad_into(runtime, data, data, {.axes = {{2, 1, 1}}}); }),
      HasSubstr("apart"));
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace yoke::test

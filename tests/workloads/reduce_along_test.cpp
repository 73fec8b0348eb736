// Reductions along an axis.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "scattered.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The order that docs/reduce.md gives.
template <class Element>
double sum_in_order(const ReduceAxes& axes, Element element) {
  const std::uint64_t most_lanes = axes.inner < 8 ? 32 : 4;
  const std::uint64_t count =
      std::bit_floor(std::clamp<std::uint64_t>(axes.length / 8, 1, most_lanes));
  std::vector<double> sums;
  for (std::uint64_t first = 0; first < axes.length; first += 256 * most_lanes) {
    std::array<double, 32> lanes{};
    for (std::uint64_t at = first; at < std::min(axes.length, first + 256 * most_lanes); ++at) {
      lanes.at(at % count) += element(at);
    }
    for (std::uint64_t half = count / 2; half != 0; half /= 2) {
      for (std::uint64_t lane = 0; lane < half; ++lane) lanes.at(lane) += lanes.at(lane + half);
    }
    sums.push_back(lanes[0]);
  }
  while (sums.size() > 1) {
    std::vector<double> above((sums.size() + 31) / 32);
    for (std::size_t at = 0; at < sums.size(); ++at) above[at / 32] += sums[at];
    sums = above;
  }
  return sums.front();
}

std::vector<double> as_doubles(View values) {
  return dispatch(values.dtype, [&]<class T>(T) {
    return std::vector<double>(values.as<T>().begin(), values.as<T>().end());
  });
}

std::vector<double> plain_results(View packed, const ReduceAxes& axes, ReduceOp op) {
  const std::vector<double> values = as_doubles(packed);
  std::vector<double> results;
  for (std::uint64_t index = 0; index < axes.outer * axes.inner; ++index) {
    const auto element = [&](std::uint64_t at) {
      return values[(index / axes.inner * axes.length + at) * axes.inner + index % axes.inner];
    };
    double result = op == ReduceOp::sum ? sum_in_order(axes, element) : element(0);
    for (std::uint64_t at = 0; at < axes.length && op != ReduceOp::sum; ++at) {
      result = op == ReduceOp::min ? std::min(result, element(at)) : std::max(result, element(at));
    }
    results.push_back(result);
  }
  return results;
}

DType result_type(DType values, ReduceOp op) {
  if (op != ReduceOp::sum) return values;
  return is_float(values) ? DType::f64 : is_signed(values) ? DType::i64 : DType::u64;
}

class ReduceAlong : public EachSide {};

TEST_P(ReduceAlong, RandomArraysGiveTheBitsOfPlainLoops) {
  constexpr std::array<ReduceAxes, 7> largest{{{3000, 20, 3},
                                               {300, 400, 2},
                                               {3, 30000, 3},
                                               {40, 40, 70},
                                               {2, 2500, 90},
                                               {2, 12, 9000},
                                               {1, 1100, 1200}}};
  for (std::uint64_t seed = 0; seed < (quick() ? 12 : 140); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto [memory, how] = somewhere(random, GetParam());
    const ReduceAxes most = largest.at(seed % (largest.size() - (quick() ? 1 : 0)));
    const auto up_to = [&](std::uint64_t length) {
      return random.between(random.one_in(2) ? 1 : length - length / 8, length);
    };
    const ReduceAxes axes{up_to(most.outer), up_to(most.length), up_to(most.inner)};
    const Scattered source(runtime, random, memory, {axes.outer, axes.length, axes.inner});
    const Placed packed(runtime, memory, source.packed.view());
    const ReduceOp op = random.pick(all_reduce_ops);
    const Values zeros(result_type(source.elements.dtype, op), axes.outer * axes.inner);
    const std::vector<double> expected = plain_results(source.packed.view(), axes, op);
    for (const Strided& values : {source.elements, Strided(packed.view())}) {
      const Placed results(runtime, random.one_in(2) ? memory : Memory::pageable, zeros.view());
      reduce_into(runtime, values, results.view(), axes, op, how);
      ASSERT_TRUE(as_doubles(results.read_back().view()) == expected);
    }
  }
}

TEST_P(ReduceAlong, ANanOfEitherSignSpreadsAndZerosAreOrdered) {
  const std::vector<float> values{1, NAN, -NAN, 1, 0.0F, -0.0F, INFINITY, -INFINITY};
  std::vector<float> got(4);
  for (const ReduceOp op : all_reduce_ops) {
    reduce_into(runtime, values, got, {4, 2}, op, run);
    EXPECT_EQ(std::bit_cast<unsigned>(got[0]), 0x7fc00000);
    EXPECT_EQ(std::bit_cast<unsigned>(got[1]), 0x7fc00000);
    EXPECT_EQ(std::signbit(got[2]), op == ReduceOp::min);
    EXPECT_EQ(std::bit_cast<unsigned>(got[3]), op == ReduceOp::sum   ? 0x7fc00000
                                               : op == ReduceOp::min ? 0xff800000
                                                                     : 0x7f800000);
  }
}

TEST_P(ReduceAlong, OnlyAFinalSumThatDoesNotFitIsRefused) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  for (const std::uint64_t length : {4, 20000}) {
    std::vector<std::int64_t> values(2 * length);
    std::ranges::copy(std::array{most, most, -most, std::int64_t{0}, -most, std::int64_t{-1}},
                      &values[length - 4]);
    std::vector<std::int64_t> got(2);
    reduce_into(runtime, values, got, {2, length}, ReduceOp::sum, run);
    EXPECT_THAT(got, ElementsAre(most, -most - 1));
    values.back() = -1;
    EXPECT_THAT(thrown_by<InvalidArgument>(
                    [&] { reduce_into(runtime, values, got, {2, length}, ReduceOp::sum, run); }),
                HasSubstr("overflows i64"));
  }
}

TEST_P(ReduceAlong, ManyLongColumnsAreJoinedWhereTheyLie) {
  constexpr ReduceAxes axes{2, 5000, 70};
  Random random(1);
  RunOptions how = run;
  const Memory memory = GetParam().rig == Rig::none ? Memory::pageable : Memory::device;
  if (memory == Memory::device) how.policy = Policy::gpu;
  for (const DType dtype : all_dtypes) {
    const Scattered source(runtime, random, memory, {axes.outer, axes.length, axes.inner}, dtype);
    const Placed packed(runtime, memory, source.packed.view());
    for (const ReduceOp op : all_reduce_ops) {
      Values results(result_type(dtype, op), axes.outer * axes.inner);
      reduce_into(runtime, packed.view(), results.view(), axes, op, how);
      EXPECT_TRUE(as_doubles(results.view()) == plain_results(source.packed.view(), axes, op));
    }
  }
  std::vector<std::int64_t> values(axes.outer * axes.length * axes.inner);
  values.back() = values[values.size() - 1 - 3000 * axes.inner] = std::int64_t{1} << 62;
  const Placed large(runtime, memory, values);
  std::vector<std::int64_t> sums(axes.outer * axes.inner);
  EXPECT_THAT(thrown_by<InvalidArgument>(
                  [&] { reduce_into(runtime, large.view(), sums, axes, ReduceOp::sum, how); }),
              HasSubstr("overflows i64"));
}

TEST_P(ReduceAlong, EveryLevelOfTheTreeKeepsItsOrder) {
  // The last piece of the last is alone in its node, on two levels.
  for (const ReduceAxes axes : {ReduceAxes{2, 70 * 8192, 1}, ReduceAxes{2, 33 * 1024, 9},
                                ReduceAxes{1, quick() ? 64 * 1024U : 1024 * 1024 + 1, 8}}) {
    Random random(axes.inner);
    std::vector<double> values(axes.outer * axes.length * axes.inner);
    for (double& value : values) value = random.real() - 0.5;
    const std::vector<double> expected = plain_results(values, axes, ReduceOp::sum);
    std::vector<double> results(expected.size());
    reduce_into(runtime, values, results, axes, ReduceOp::sum, run);
    EXPECT_EQ(results, expected);
    if (GetParam().rig == Rig::none) continue;
    const Placed placed(runtime, Memory::device, values);
    std::ranges::fill(results, 0);
    RunOptions how = run;
    how.policy = Policy::gpu;
    reduce_into(runtime, placed.view(), results, axes, ReduceOp::sum, how);
    EXPECT_EQ(results, expected);
  }
}

TEST_P(ReduceAlong, LongRowsSpreadANanOfEitherSignAndOrderZeros) {
  constexpr std::uint64_t length = 1001;
  std::vector<float> values(3 * length);
  values[500] = NAN;
  values[2 * length - 1] = -NAN;
  values[2 * length + 7] = -0.0F;
  std::vector<float> got(3);
  for (const ReduceOp op : all_reduce_ops) {
    reduce_into(runtime, values, got, {3, length}, op, run);
    EXPECT_EQ(std::bit_cast<unsigned>(got[0]), 0x7fc00000);
    EXPECT_EQ(std::bit_cast<unsigned>(got[1]), 0x7fc00000);
    EXPECT_EQ(std::bit_cast<unsigned>(got[2]), op == ReduceOp::min ? 0x80000000 : 0);
  }
}

TEST_P(ReduceAlong, AColumnForEachOfAGpusThreadsGivesTheSameBits) {
  const ReduceAxes axes{3, 35, quick() ? 9001U : 90'001U};
  Random random(1);
  std::vector<double> values(axes.outer * axes.length * axes.inner);
  for (double& value : values) value = random.real() - 0.5;
  const Memory memory = GetParam().rig == Rig::none ? Memory::pageable : Memory::device;
  const Placed placed(runtime, memory, values);
  RunOptions how = run;
  if (memory == Memory::device) how.policy = Policy::gpu;
  for (const ReduceOp op : {ReduceOp::sum, ReduceOp::min}) {
    std::vector<double> results(axes.outer * axes.inner);
    reduce_into(runtime, placed.view(), results, axes, op, how);
    EXPECT_TRUE(results == plain_results(values, axes, op));
  }
}

TEST_P(ReduceAlong, AnEmptyAxisSumsToZeroAndHasNoMin) {
  const std::vector<double> none;
  std::vector<double> got{1, 2, 3};
  reduce_into(runtime, none, got, {3, 0}, ReduceOp::sum, run);
  EXPECT_THAT(got, ElementsAre(0, 0, 0));
  const auto refusal = [&](MutableView results, ReduceAxes axes, ReduceOp op) {
    return thrown_by<InvalidArgument>([&] { reduce_into(runtime, none, results, axes, op, run); });
  };
  EXPECT_THAT(refusal(got, {3, 0}, ReduceOp::min), HasSubstr("empty axis"));
  EXPECT_THAT(refusal(got, {3, 1}, ReduceOp::sum), HasSubstr("do not suit"));
  EXPECT_THAT(refusal({got.data(), 3, DType::i64}, {3, 0}, ReduceOp::sum), HasSubstr("as i64"));
}

YOKE_ON_EACH_SIDE(ReduceAlong);

}  // namespace
}  // namespace yoke::test

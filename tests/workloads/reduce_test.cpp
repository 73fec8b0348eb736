#include "yoke/reduce.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "reduce/cpu.hpp"
#include "support/random.hpp"
#include "support/rig.hpp"
#include "workloads/simd_targets.hpp"
#include "yoke/buffer.hpp"
#include "yoke/histogram.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using enum ReduceOp;

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// Floats span so many magnitudes that a sum in any other order has other bits, and 64-bit integers
/// are small enough for their sum to fit.
Values draw_terms(DType dtype, std::uint64_t size) {
  Random random(size);
  Values terms = random_values(random, dtype, size);
  dispatch(dtype, [&]<class T>(T) {
    for (T& term : terms.view().as<T>()) {
      if constexpr (std::is_floating_point_v<T>) {
        term = std::ldexp(term, static_cast<int>(random.between(0, 63)));
      } else if constexpr (sizeof(T) == 8) {
        term >>= 24;
      }
    }
  });
  return terms;
}

View part_of(View all, std::uint64_t first, std::uint64_t size) {
  return {static_cast<const std::byte*>(all.data) + first * size_of(all.dtype), size, all.dtype};
}

class Reduce : public OnDevice {
 protected:
  /// The text of a Scalar tells all its values apart, -0 from +0 too.
  void expect_everywhere(View values, ReduceOp op, const std::string& expected) {
    EXPECT_EQ(reference::reduce(values, op).text(), expected);
    EXPECT_EQ(reduce(runtime, values, {.op = op}, {.policy = Policy::cpu}).value.text(), expected);
    for (const ReduceStrategy strategy : all_reduce_strategies) {
      EXPECT_EQ(reduce(runtime, values, {op, strategy}, {.policy = Policy::gpu}).value.text(),
                expected)
          << name(values.dtype) << " " << name(op) << " by " << name(strategy);
      if (GetParam() != Rig::gpu) break;  // The emulated device runs no kernel.
    }
  }

  void expect_floats(const std::vector<double>& values, ReduceOp op, const std::string& expected) {
    expect_everywhere(values, op, expected);
    expect_everywhere(std::vector<float>(values.begin(), values.end()), op, expected);
  }

  void expect_refusal(View values, ReduceOp op, const std::string& cause) {
    const auto refuses = ThrowsMessage<InvalidArgument>(HasSubstr(cause));
    EXPECT_THAT([&] { reference::reduce(values, op); }, refuses);
    for (const Policy policy : {Policy::cpu, Policy::gpu}) {
      EXPECT_THAT([&] { reduce(runtime, values, {.op = op}, {.policy = policy}); }, refuses);
    }
  }
};

TEST_P(Reduce, MatchesTheReferenceForEveryTypeAndOp) {
  for (const DType dtype : all_dtypes) {
    const Values terms = draw_terms(dtype, 40'000 / size_of(dtype) + 1);
    for (const ReduceOp op : all_reduce_ops) {
      const std::string expected = reference::reduce(terms.view(), op).text();
      for (const Policy policy : {Policy::cpu, Policy::gpu}) {
        EXPECT_EQ(reduce(runtime, terms.view(), {.op = op}, {.policy = policy}).value.text(),
                  expected)
            << name(dtype) << " " << name(op) << " on the " << name(policy);
      }
    }
  }
}

TEST_P(Reduce, AFloatSumHasTheSameBitsUnderEverySplit) {
  for (const DType dtype : {DType::f32, DType::f64}) {
    const Values terms =
        draw_terms(dtype, 1'130'000 / size_of(dtype));  // 69 leaves, the last of them short.
    const std::string expected = reference::reduce(terms.view()).text();
    for (const std::uint64_t task_size : {1, 9'000, 0, 1 << 30}) {
      for (const RunOptions& run : std::vector<RunOptions>{
               {.policy = Policy::cpu},
               {.policy = Policy::dynamic},
               {.policy = Policy::static_split, .alpha = 0.3, .block_threads = 96},
               {.policy = Policy::gpu, .launch = Launch::resident, .block_threads = 32},
               {.policy = Policy::gpu, .launch = Launch::per_lease, .block_threads = 1024}}) {
        EXPECT_EQ(reduce(runtime, terms.view(), {.task_size = task_size}, run).value.text(),
                  expected)
            << name(dtype) << ", " << name(run.policy) << ", tasks of " << task_size;
      }
    }
  }
}

// Staging would align the data, so the GPU has to read it where it lies.
TEST_P(Reduce, NoResultDependsOnTheAlignment) {
  for (const DType dtype : {DType::i8, DType::i16, DType::f32, DType::f64}) {
    const Values terms = draw_terms(dtype, 70'008 / size_of(dtype));
    const Bytes bytes = terms.view().bytes();
    Buffer<std::byte> pinned(runtime, bytes.size + 16);
    for (const std::size_t offset : {std::size_t{0}, size_of(dtype), 16 - size_of(dtype)}) {
      std::memcpy(pinned.data() + offset, bytes.data, bytes.size);
      const View moved(pinned.data() + offset, terms.view().size, dtype);
      for (const ReduceOp op : {sum, max}) {
        EXPECT_EQ(reduce(runtime, moved, {.op = op}, {.policy = Policy::gpu}).value.text(),
                  reference::reduce(terms.view(), op).text());
      }
    }
  }
}

TEST_P(Reduce, AnF32SumGrowsPastTwoToThe24) {
  std::vector<float> values(4097, 1);
  values.front() = 0x1p24F;
  expect_everywhere(values, sum, "16781312");
}

TEST_P(Reduce, IntegerSumsAreNotCutToTheElementType) {
  expect_everywhere(std::vector<std::uint8_t>(70'001, 255), sum, "17850255");
  expect_everywhere(std::vector<std::int8_t>(70'001, -128), sum, "-8960128");
  expect_everywhere(std::vector<std::uint16_t>(70'001, 65'535), sum, "4587515535");
  expect_everywhere(std::vector<std::int32_t>(9'000, 2'000'000'011), sum, "18000000099000");
  expect_everywhere(std::vector<std::uint32_t>(9'000, ~0U), sum, "38654705655000");
}

TEST_P(Reduce, A64BitSumIsExactOrRefused) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::vector<std::int64_t> there_and_back(10'001, most);
  std::fill_n(there_and_back.rbegin(), 5'000, -most);
  expect_everywhere(there_and_back, sum, "9223372036854775807");
  expect_everywhere(std::vector{-most, -1L}, sum, "-9223372036854775808");
  expect_everywhere(std::vector{~0UL - 1, 1UL}, sum, "18446744073709551615");
  expect_refusal(std::vector{most, 1L}, sum, "overflows i64");
  expect_refusal(std::vector{-most, -2L}, sum, "overflows i64");
  expect_refusal(std::vector{~0UL, 1UL}, sum, "overflows u64");
}

TEST_P(Reduce, MinAndMaxReachTheEndsOfEachType) {
  for (const DType dtype : all_dtypes) {
    dispatch(dtype, [&]<class T>(T) {
      const std::vector<T> ends{1, std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest()};
      expect_everywhere(ends, min, Scalar(ends[2]).text());
      expect_everywhere(ends, max, Scalar(ends[1]).text());
    });
  }
}

TEST_P(Reduce, ANanOfEitherSignWinsWhereverItLies) {
  for (const auto& [place, nan] : {std::pair{0, no_number}, {300, -no_number}, {600, no_number}}) {
    std::vector<double> values(601, 2.5);
    values.at(place) = nan;
    for (const ReduceOp op : all_reduce_ops) expect_floats(values, op, "nan");
  }
}

TEST_P(Reduce, NegativeZeroIsBelowPositiveZero) {
  for (const std::vector<double>& zeros : {std::vector{0.0, -0.0}, std::vector{-0.0, 0.0}}) {
    expect_floats(zeros, min, "-0");
    expect_floats(zeros, max, "0");
  }
  expect_floats({-0.0, -1}, max, "-0");
  expect_floats({-0.0, -0.0}, sum, "0");
}

TEST_P(Reduce, KeepsInfinitiesAndSubnormals) {
  expect_floats({infinite, infinite}, min, "inf");
  expect_floats({-infinite, -infinite}, max, "-inf");
  expect_floats({1, -infinite}, sum, "-inf");
  expect_floats({infinite, -infinite}, sum, "nan");
  expect_everywhere(std::vector{1e308, 1e308}, sum, "inf");
  expect_everywhere(std::vector{0x1p127F, 0x1p127F}, sum, Scalar(0x1p128).text());
  expect_everywhere(std::vector{0x1p-149F, 0x1p-149F}, sum, Scalar(0x1p-148).text());
  expect_floats({0, 0x1p-149}, max, Scalar(0x1p-149).text());
}

TEST_P(Reduce, NothingHasASumButNoMinOrMax) {
  expect_floats({}, sum, "0");
  expect_everywhere(std::vector<std::int16_t>{}, sum, "0");
  expect_refusal(std::vector<float>{}, min, "empty");
  expect_refusal(std::vector<std::uint8_t>{}, max, "empty");
}

TEST_P(Reduce, ExtentGivesBothBounds) {
  const auto bounds = [&](View samples) {
    const Interval found = extent(runtime, samples, {.policy = Policy::gpu});
    return Scalar::nearest(found.lo).text() + " " + Scalar::nearest(found.hi).text();
  };
  EXPECT_EQ(bounds(std::vector{3, -7, 12, 0}), "-7 12");
  EXPECT_EQ(bounds(std::vector{INT64_MAX - 2, INT64_MIN + 1}),
            "-9223372036854775807 9223372036854775805");
  EXPECT_EQ(bounds(std::vector{-2.5, -infinite}), "-inf -2.5");
  EXPECT_EQ(bounds(std::vector{1, no_number}), "nan nan");
  EXPECT_EQ(bounds(std::vector<float>{}), "inf -inf");
}

TEST_P(Reduce, EachRunStartsAfreshAndThereIsNoResultBeforeOne) {
  for (const DType dtype : {DType::i32, DType::f32}) {
    for (const ReduceOp op : all_reduce_ops) {
      Values terms = draw_terms(dtype, 20'000);
      Reduction workload(terms.view(), {.op = op, .task_size = 1});
      EXPECT_THROW(static_cast<void>(workload.result()), InvalidArgument);
      runtime.run(workload, {.alpha = 0.5});
      std::memset(terms.view().data, 1, terms.view().bytes().size);
      runtime.run(workload, {.alpha = 0.5});
      EXPECT_EQ(workload.result().text(), reference::reduce(terms.view(), op).text());
    }
  }
}

YOKE_ON_EACH_DEVICE(Reduce);

using ReduceKernels = OnDevice;

TEST_P(ReduceKernels, EachStrategyTakesAnyBlockSize) {
  for (const DType dtype : {DType::i8, DType::u16, DType::f32, DType::i64, DType::f64}) {
    const Values terms =
        draw_terms(dtype, 9'301);  // Three passes of 32 or 96 threads, and two of 1024.
    for (const ReduceStrategy strategy : all_reduce_strategies) {
      for (const auto& [op, threads] : {std::pair{sum, 32U}, {min, 96U}, {sum, 1024U}}) {
        const RunOptions run{.policy = Policy::gpu, .block_threads = threads};
        const Scalar value = reduce(runtime, terms.view(), {op, strategy}, run).value;
        EXPECT_TRUE(reference::is_reduction(value, terms.view(), {op, strategy}))
            << name(dtype) << " " << name(op) << " by " << name(strategy) << ", " << threads;
      }
    }
  }
}

TEST_P(ReduceKernels, ACooperativeGridThatCannotBeResidentIsRefused) {
  const std::vector values{1, 2, 3};
  const RunOptions run{.policy = Policy::gpu, .blocks = max_blocks};
  EXPECT_THAT([&] { reduce(runtime, values, {sum, ReduceStrategy::cooperative}, run); },
              ThrowsMessage<Error>(HasSubstr("the limit is")));
}

INSTANTIATE_TEST_SUITE_P(Gpu, ReduceKernels, testing::Values(Rig::gpu));

ReducePartial partial_of(View values, ReduceOp op = sum) {
  static Runtime runtime(options_for(Rig::none));
  Reduction reduction(values, {.op = op});
  runtime.run(reduction);
  return reduction.partial();
}

TEST(ReducePieces, AlignedPiecesCombineToTheBitsOfTheWholeInAnyNesting) {
  for (const DType dtype : {DType::f32, DType::f64, DType::i16}) {
    const std::uint64_t piece = 32'768 / size_of(dtype);
    const Values terms = draw_terms(dtype, 6 * piece + 77);
    for (const ReduceOp op : all_reduce_ops) {
      std::array<ReducePartial, 7> pieces;
      for (std::uint64_t i = 0; i < 7; ++i) {
        pieces.at(i) = partial_of(part_of(terms.view(), i * piece, i < 6 ? piece : 77), op);
      }
      const std::array shards{combine(std::span(pieces).first(4)),
                              combine(std::span(pieces).last(3))};
      EXPECT_EQ(combine(pieces).value().text(), reference::reduce(terms.view(), op).text());
      EXPECT_EQ(combine(shards).value().text(), reference::reduce(terms.view(), op).text());
    }
  }
}

TEST(ReducePieces, APieceMayOverflowOrBeEmptyWhereTheWholeIsNot) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const std::array sums{partial_of(std::vector{most, most, 5L}),
                        partial_of(std::vector{-most, -most})};
  EXPECT_EQ(combine(sums).value().text(), "5");
  const std::array mins{partial_of(std::vector<int>{}, min), partial_of(std::vector{9, 4}, min)};
  EXPECT_EQ(combine(mins).value().text(), "4");
}

TEST(ReducePieces, UnlikePiecesAreRefused) {
  const std::vector one{1};
  EXPECT_THROW(combine({}), InvalidArgument);
  EXPECT_THROW(combine(std::array{partial_of(one), partial_of(one, min)}), InvalidArgument);
  EXPECT_THROW(combine(std::array{partial_of(one), partial_of(std::vector{1U})}), InvalidArgument);
}

TEST(ReduceInput, MisalignedElementsAreRefused) {
  const std::array<std::uint16_t, 4> halves{};
  const View odd(reinterpret_cast<const char*>(halves.data()) + 1, 2, DType::u16);
  EXPECT_THAT([&] { Reduction{odd}; }, ThrowsMessage<InvalidArgument>(HasSubstr("aligned")));
}

TEST(ReduceFailure, TheCpuTakesOverFromAFailedGpuWithTheSameBits) {
  for (const DType dtype : {DType::f32, DType::i32}) {
    const Values terms = draw_terms(dtype, 300'000);
    // The task has run by this step, so a result that outlived its GPU would count twice.
    const auto fail_when_done = [](std::string_view step) {
      if (step == "done") throw GpuError("injected");
    };
    Runtime runtime(options_for({EmulatedGpu{.on_step = fail_when_done}}));
    const ReduceRun run = reduce(runtime, terms.view(), {.task_size = 1},
                                 {.policy = Policy::dynamic, .launch = Launch::resident});
    EXPECT_THAT(run.report.gpus.at(0).failure, HasSubstr("injected"));
    EXPECT_EQ(run.value.text(), reference::reduce(terms.view()).text());
  }
}

TEST(ReduceSimd, EveryLevelThatThisCpuHasGivesTheSameBits) {
  for (const DType dtype : all_dtypes) {
    const Values terms = draw_terms(dtype, 20'001);
    const std::span bytes(static_cast<const std::byte*>(terms.view().data),
                          terms.view().bytes().size);
    const auto results = [&] {
      const detail::KeySum keys = detail::sum_keys(bytes, dtype);
      const detail::KeyBounds bounds = detail::bound_keys(bytes, dtype);
      return std::tuple(is_float(dtype) ? detail::sum_floats(bytes, dtype) : 0, keys.low, keys.high,
                        bounds.not_least, bounds.greatest);
    };
    const auto best = results();
    for_each_simd_target([&] { EXPECT_EQ(results(), best) << name(dtype); });
  }
}

TEST(ReduceReference, AllowsRoundingOnlyToAClassicFloatSum) {
  const std::vector values{0.5, 0.25, 0.25};
  const double near = std::nextafter(1.0, 2.0);
  EXPECT_TRUE(reference::is_reduction(1.0, values, {}));
  EXPECT_FALSE(reference::is_reduction(near, values, {}));
  EXPECT_TRUE(reference::is_reduction(near, values, {sum, ReduceStrategy::atomic}));
  EXPECT_FALSE(reference::is_reduction(1 + 1e-12, values, {sum, ReduceStrategy::atomic}));
  EXPECT_FALSE(reference::is_reduction(no_number, values, {sum, ReduceStrategy::atomic}));
  EXPECT_FALSE(reference::is_reduction(near / 2, values, {max, ReduceStrategy::atomic}));
}

}  // namespace
}  // namespace yoke::test

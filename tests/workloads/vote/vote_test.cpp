#include "yoke/vote.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "support/each_side.hpp"
#include "support/random.hpp"
#include "workloads/simd_targets.hpp"

namespace yoke {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Answers = std::vector<std::uint32_t>;

class VoteOn : public test::EachSide {
 protected:
  /// Checks the reference, and the kernel from each of its compilers.
  void expect_answers(View values, VoteOp op, const Answers& expected,
                      std::uint64_t task_size = 32) {
    EXPECT_EQ(reference::vote(values, {.op = op}), expected);
    for (const bool jit : {false, true}) {
      const VoteRun result = vote(runtime, values, {op, jit, task_size}, run);
      EXPECT_EQ(result.groups, expected) << "op " << static_cast<int>(op) << ", jit " << jit;
    }
  }
};
YOKE_ON_EACH_SIDE(VoteOn);

/// Elements of any type, each 0 or 1, that start one element past a vector's boundary.
class Truths {
 public:
  Truths(DType dtype, std::uint64_t size, const std::function<bool(std::uint64_t)>& truth)
      : memory_(size + 1),
        view_(reinterpret_cast<char*>(memory_.data()) + size_of(dtype), size, dtype) {
    dispatch(dtype, [&](auto zero) {
      std::uint64_t index = 0;
      for (auto& element : view_.as<decltype(zero)>()) element = truth(index++);
    });
  }
  [[nodiscard]] View view() const { return view_; }

 private:
  std::vector<std::uint64_t> memory_;
  MutableView view_;
};

TEST_P(VoteOn, NoLaneOddLanesEvenLanesAndAllLanes) {
  for (const DType dtype : all_dtypes) {
    SCOPED_TRACE(name(dtype));
    const Truths values(dtype, 128, [](std::uint64_t index) {
      return std::array{false, index % 2 == 1, index % 2 == 0, true}.at(index / 32);
    });
    expect_answers(values.view(), VoteOp::any, {0, 1, 1, 1});
    expect_answers(values.view(), VoteOp::all, {0, 0, 0, 1});
    expect_answers(values.view(), VoteOp::ballot, {0, 0xaaaaaaaa, 0x55555555, 0xffffffff});
  }
}

TEST(VoteCpu, EveryInstructionSetAgreesWithTheReference) {
  Runtime runtime(test::options_for(test::Rig::none));
  test::Random random(4);
  for (const DType dtype : all_dtypes) {
    const Truths values(dtype, 1003, [&](std::uint64_t) { return random.one_in(2); });
    const Answers expected = reference::vote(values.view(), {.op = VoteOp::ballot});
    test::for_each_simd_target([&] {
      EXPECT_EQ(vote(runtime, values.view(), {.op = VoteOp::ballot}).groups, expected)
          << name(dtype);
    });
  }
}

TEST_P(VoteOn, APredicateThatTurnsTrueInMidWarp) {
  const Truths values(DType::i32, 96, [](std::uint64_t index) { return index >= 45; });
  expect_answers(values.view(), VoteOp::any, {0, 1, 1});
  expect_answers(values.view(), VoteOp::all, {0, 0, 1});
  expect_answers(values.view(), VoteOp::ballot, {0, 0xffffe000, 0xffffffff});
}

TEST_P(VoteOn, APartialGroupCountsOnlyItsOwn) {
  const std::vector<std::uint16_t> ones(64, 1);
  const View first_ones = std::span(ones).first(37);
  expect_answers(first_ones, VoteOp::all, {1, 1});
  expect_answers(first_ones, VoteOp::ballot, {0xffffffff, 0x1f});

  std::vector<std::uint16_t> ones_beyond = ones;
  std::fill_n(ones_beyond.begin(), 37, 0);
  expect_answers(std::span(ones_beyond).first(37), VoteOp::any, {0, 0});
}

TEST_P(VoteOn, NoElementsGiveNoAnswers) { expect_answers(std::vector<float>{}, VoteOp::all, {}); }

template <class T>
std::vector<T> a_group_and_a_part_of_odd_floats() {
  using Limits = std::numeric_limits<T>;
  const std::array odd{-T{0}, Limits::quiet_NaN(), Limits::denorm_min(), -Limits::infinity()};
  std::vector<T> values(36);
  std::ranges::copy(odd, values.begin());
  std::ranges::copy(odd, values.begin() + 32);
  return values;
}

TEST_P(VoteOn, NegativeZeroIsFalseAndNanAndSubnormalsAreTrue) {
  expect_answers(a_group_and_a_part_of_odd_floats<float>(), VoteOp::ballot, {0b1110, 0b1110});
  expect_answers(a_group_and_a_part_of_odd_floats<double>(), VoteOp::ballot, {0b1110, 0b1110});
}

TEST_P(VoteOn, AnIntegerWithOnlyItsSignBitIsTrue) {
  const auto expect_true = [&]<class T>(T) {
    expect_answers(std::vector<T>(33, std::numeric_limits<T>::min()), VoteOp::all, {1, 1});
  };
  expect_true(std::int8_t{});
  expect_true(std::int16_t{});
  expect_true(std::int32_t{});
  expect_true(std::int64_t{});
}

TEST_P(VoteOn, RandomLanesInTasksOfSeveralTilesAndOfOddSizes) {
  test::Random random(1);
  for (const DType dtype : {DType::u8, DType::i16, DType::f32, DType::u64}) {
    SCOPED_TRACE(name(dtype));
    const Truths values(dtype, 140'000 / size_of(dtype) + 3,
                        [&](auto) { return random.one_in(2); });
    const Answers expected = reference::vote(values.view());
    expect_answers(values.view(), VoteOp::ballot, expected, 0);
    expect_answers(values.view(), VoteOp::ballot, expected, 5001);
    expect_answers(values.view(), VoteOp::ballot, expected, ~std::uint64_t{0});
  }
}

using VoteInGpuMemory = test::OnDevice;
YOKE_ON_EACH_DEVICE(VoteInGpuMemory);

TEST_P(VoteInGpuMemory, AnswersGoToTheHostOrStayThere) {
  std::vector<std::uint8_t> values(1000);
  for (std::size_t index = 0; index < values.size(); index += 7) values[index] = 1;
  DeviceBuffer<std::uint8_t> input(runtime, values.size());
  input.upload(values);
  const Answers expected = reference::vote(values);
  EXPECT_EQ(vote(runtime, input, {.task_size = 64}).groups, expected);

  DeviceBuffer<std::uint32_t> output(runtime, expected.size());
  const Vote workload(input, output, {});
  runtime.run(workload);
  Answers answers(expected.size());
  output.download(answers);
  EXPECT_EQ(answers, expected);
}

TEST(VoteArguments, AWrongOutputIsRefused) {
  std::vector<std::uint32_t> words(65);
  Answers apart(3);
  const auto voting = [](View values, MutableView groups) {
    return [=] { const Vote workload(values, groups, {}); };
  };
  EXPECT_THAT(voting(words, std::span(apart).first(2)),
              ThrowsMessage<InvalidArgument>(HasSubstr("3 answers")));
  EXPECT_THAT(voting(words, {apart.data(), 3, DType::f32}),
              ThrowsMessage<InvalidArgument>(HasSubstr("f32")));
  EXPECT_THAT(voting(words, std::span(words).last(3)),
              ThrowsMessage<InvalidArgument>(HasSubstr("overlaps")));
  EXPECT_THAT(
      voting({reinterpret_cast<char*>(words.data()) + 1, 4, DType::u32}, std::span(apart).first(1)),
      ThrowsMessage<InvalidArgument>(HasSubstr("not aligned")));
}

}  // namespace
}  // namespace yoke

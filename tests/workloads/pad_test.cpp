#include "yoke/pad.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "pad/stream_copy.hpp"
#include "support/placed.hpp"
#include "support/rig.hpp"
#include "workloads/simd_targets.hpp"

namespace yoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class PadRules : public OnDevice {
 protected:
  const RunOptions on_gpu{.policy = Policy::gpu};
};

TEST_P(PadRules, AddsColumnsAndTakesThemAway) {
  for (const Policy policy : {Policy::cpu, Policy::gpu}) {
    std::vector<std::int16_t> data{1, 2, 3, 4, 5, 6, 0, 0, 0, 0};
    const PadOptions matrix{.rows = 2, .cols = 3, .pad = 2, .fill = -7};
    pad(runtime, data, matrix, {.policy = policy});
    EXPECT_THAT(data, ElementsAre(1, 2, 3, -7, -7, 4, 5, 6, -7, -7));
    unpad(runtime, data, matrix, {.policy = policy});
    EXPECT_THAT(std::span(data).first(6), ElementsAre(1, 2, 3, 4, 5, 6));
  }
}

TEST_P(PadRules, EverySmallShapeAndTileRoundTrips) {
  Buffer<std::uint8_t> data(runtime, 64);
  for (std::uint64_t shape = 0; shape < 4 * 5 * 4 * 3; shape += quick() ? 7 : 1) {
    const PadOptions matrix{.rows = shape % 4 + 1,
                            .cols = shape / 4 % 5,
                            .pad = shape / 20 % 4 * 3,
                            .fill = 200,
                            .task_size = shape / 80 * 3 + 1};
    std::iota(data.begin(), data.end(), 0);
    pad(runtime, data, matrix, {.policy = Policy::static_split});
    const std::uint64_t row = matrix.cols + matrix.pad;
    for (std::uint64_t at = 0; at < matrix.rows * row; ++at) {
      ASSERT_EQ(data[at], at % row < matrix.cols ? at / row * matrix.cols + at % row : 200)
          << shape;
    }
    unpad(runtime, data, matrix, {.policy = Policy::static_split});
    for (std::uint64_t at = 0; at < matrix.rows * matrix.cols; ++at)
      ASSERT_EQ(data[at], at) << shape;
  }
}

// The CPU copies rows that move over 8 MiB by another route, in whole cache lines.
TEST_P(PadRules, RowsOfOddWidthsThatMoveFar) {
  for (const std::uint64_t cols : {1031, 100'003}) {
    if (quick() && cols > 1031) continue;
    const std::uint64_t width = 4 * cols + 1;
    const PadOptions matrix{
        .rows = (14 << 20) / width, .cols = cols, .pad = width - cols, .fill = 9};
    Random random(cols);
    const Values original = random_values(random, DType::u8, matrix.rows * cols);
    const auto unpadded = original.view().as<std::uint8_t>();
    std::vector<std::uint8_t> padded(matrix.rows * width);
    reference::pad(unpadded, padded, matrix);
    for (const double alpha : {1.0, 0.5}) {
      Buffer<std::uint8_t> data(runtime, padded.size());
      std::ranges::copy(unpadded, data.begin());
      pad(runtime, data, matrix, {.alpha = alpha});
      EXPECT_EQ(std::memcmp(data.data(), padded.data(), padded.size()), 0) << cols;
      unpad(runtime, data, matrix, {.alpha = alpha});
      EXPECT_EQ(std::memcmp(data.data(), unpadded.data(), unpadded.size()), 0) << cols;
    }
  }
}

TEST_P(PadRules, TheFillKeepsAllItsBits) {
  std::vector<std::int64_t> wide(2);
  pad(runtime, wide,
      {.rows = 1, .cols = 1, .pad = 1, .fill = Scalar::parse("-9007199254740993").value()}, on_gpu);
  EXPECT_EQ(wide[1], -9007199254740993);
  std::vector<float> rounded(2);
  pad(runtime, rounded, {.rows = 1, .cols = 1, .pad = 1, .fill = 0.1}, on_gpu);
  EXPECT_EQ(rounded[1], 0.1F);
}

TEST_P(PadRules, NoRowsIsNoWork) {
  std::vector<std::int16_t> nothing;
  EXPECT_EQ(pad(runtime, nothing, {.rows = 0, .cols = 5, .pad = 2}, on_gpu).tasks.total, 0);
}

YOKE_ON_EACH_DEVICE(PadRules);

void expect_stream_copies_are_exact() {
  std::array<unsigned char, 400> from{};
  std::iota(from.begin(), from.end(), 1);
  for_each_simd_target([&] {
    for (const std::size_t offset : {0, 1, 63}) {
      for (const std::size_t size : {0, 5, 64, 127, 333}) {
        alignas(64) std::array<unsigned char, 400> found{};
        auto expected = found;
        std::memcpy(&expected[offset], &from[3], size);
        detail::stream_copy(&found[offset], &from[3], size, -8192);
        detail::stream_fence();
        EXPECT_EQ(found, expected) << size << " bytes at " << offset;
      }
    }
  });
}

TEST(PadCpu, EveryInstructionSetCopiesExactly) { expect_stream_copies_are_exact(); }

// A GPU host's CPU may have instruction sets that CI's lacks.
TEST(GpuHostPadCpu, EveryInstructionSetCopiesExactly) {
  Runtime runtime(options_for(Rig::gpu));
  YOKE_REQUIRE_GPU(runtime);
  expect_stream_copies_are_exact();
}

TEST(Pad, RefusesWhatCannotBeDoneAndChangesNothing) {
  Runtime runtime(options_for(Rig::none));
  std::vector<std::uint8_t> data{1, 2, 3, 4};
  const auto refusal = [&](const PadOptions& matrix) {
    return thrown_by<InvalidArgument>([&] { pad(runtime, data, matrix); });
  };
  for (const Scalar fill : {Scalar(2.75), Scalar(256), Scalar(-1), Scalar(NAN)}) {
    EXPECT_THAT(refusal({.rows = 2, .cols = 1, .pad = 1, .fill = fill}), HasSubstr("fill"));
  }
  EXPECT_THAT(refusal({.rows = 2, .cols = 2, .pad = 1}), HasSubstr("needs 6 elements"));
  EXPECT_THAT(refusal({.rows = 1ULL << 32, .cols = (1ULL << 32) - 1, .pad = 1}),
              HasSubstr("overflows"));
  EXPECT_THAT(refusal({.rows = 1, .cols = UINT64_MAX, .pad = 2}), HasSubstr("overflows"));
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4));
}

TEST(Scalar, HoldsOnlyWhatTheTypeCan) {
  const auto parsed = [](const char* text) { return Scalar::parse(text).value(); };
  EXPECT_EQ(parsed("18446744073709551615").to<std::uint64_t>(), UINT64_MAX);
  EXPECT_EQ(parsed("18446744073709551616").to<std::uint64_t>(), std::nullopt);
  EXPECT_EQ(parsed("-9223372036854775809").to<std::int64_t>(), std::nullopt);
  EXPECT_EQ(parsed("9007199254740993.0").to<std::int64_t>(), std::nullopt);
  EXPECT_EQ(parsed("+1e2").to<std::int8_t>(), 100);
  EXPECT_EQ(parsed("1e39").to<float>(), std::nullopt);
  EXPECT_EQ(parsed("-inf").to<float>(), -INFINITY);
  EXPECT_TRUE(std::signbit(parsed("-0").to<double>().value()));
  EXPECT_EQ(parsed("0.1").text(), "0.1");
  for (const char* text : {"", "1 ", "+-1", "0x10", "one"})
    EXPECT_FALSE(Scalar::parse(text)) << text;
}

}  // namespace
}  // namespace yoke::test

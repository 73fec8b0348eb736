// Each workload reads strided and encoded elements as it does a packed copy of them.
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "scattered.hpp"
#include "strided/divisor.hpp"
#include "support/each_side.hpp"
#include "yoke/compact.hpp"
#include "yoke/histogram.hpp"
#include "yoke/pad.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class StridedData : public EachSide {
 protected:
  static std::uint64_t seeds() { return quick() ? 12 : 120; }
};

TEST_P(StridedData, EveryHalfIsReadAsItsValue) {
  std::vector<std::uint16_t> halves(1 << 16);
  for (std::size_t bits = 0; bits < halves.size(); ++bits)
    halves[bits] = static_cast<std::uint16_t>(bits);
  std::vector<float> got(halves.size());
  const Strided source(bytes_of(halves), DType::f32,
                       {.axes = {{halves.size(), 2}}, .encoding = Encoding::f16});
  pad_into(runtime, source, got, {.axes = {{halves.size()}}}, run);
  for (const std::uint16_t bits : halves) {
    const float want = half_value(bits);
    const unsigned quiet_nan = (bits & 0x8000U) << 16 | 0x7fc00000U | (bits & 0x3ffU) << 13;
    ASSERT_EQ(std::bit_cast<unsigned>(got[bits]),
              std::isnan(want) ? quiet_nan : std::bit_cast<unsigned>(want))
        << bits;
  }
}

TEST_P(StridedData, IsPaddedAndUnpadded) {
  for (std::uint64_t seed = 0; seed < seeds(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto [memory, how] = somewhere(random, GetParam());
    const Scattered source(runtime, random, memory, random_shape(random));
    PadOptions options{.fill = 7,
                       .task_size = random.one_in(2) ? 0 : random.between(1, 3000),
                       .mode = random.pick(all_pad_modes)};
    PadOptions inward = options;
    std::uint64_t padded_size = 1;
    std::uint64_t inner_size = 1;
    for (const std::uint64_t length : source.shape) {
      const auto amount = [&](std::uint64_t most) {
        return random.one_in(2) ? 0 : random.between(0, most);
      };
      padded_size *= options.axes.emplace_back(PadAxis{length, amount(9), amount(9)}).padded();
      const std::uint64_t before = amount(length / 2);
      const std::uint64_t after = amount(length / 3);
      inner_size *=
          inward.axes.emplace_back(PadAxis{length - before - after, before, after}).length;
    }
    const auto check = [&](std::uint64_t size, const PadOptions& axes, auto function, auto plain) {
      Values expected(source.elements.dtype, size);
      const Placed target(runtime, memory, expected.view(), random.between(0, 3));
      plain(source.packed.view(), expected.view(), axes);
      function(runtime, source.elements, target.view(), axes, how);
      EXPECT_TRUE(target.read_back() == expected);
    };
    check(padded_size, options, pad_into, reference::pad);
    check(inner_size, inward, unpad_into, reference::unpad);
  }
}

TEST_P(StridedData, LongRowsAreCopiedAtEveryAlignment) {
  Random random(1);
  const Memory memory = GetParam().rig == Rig::gpu ? Memory::device : Memory::pageable;
  if (memory == Memory::device) run.policy = Policy::gpu;
  // A GPU copies by vectors only if there are many. The rows' odd length shifts each against the
  // last.
  const std::uint64_t rows = memory == Memory::device ? 1100 : 20;
  constexpr std::uint64_t columns = 1001;
  for (const DType dtype : {DType::u8, DType::i16, DType::u32, DType::i64}) {
    const Values values = random_values(random, dtype, rows * columns);
    for (const PadMode mode : all_pad_modes) {
      const PadOptions options{
          .fill = 7, .axes = {{rows, 1, 2}, {columns, random.between(0, 70), 6}}, .mode = mode};
      Values expected(dtype, options.axes[0].padded() * options.axes[1].padded());
      const Placed source(runtime, memory, values.view(), random.between(0, 3));
      const Placed target(runtime, memory, expected.view(), random.between(0, 3));
      reference::pad(values.view(), expected.view(), options);
      pad_into(runtime, source.view(), target.view(), options, run);
      EXPECT_TRUE(target.read_back() == expected) << name(dtype) << ' ' << name(mode);
    }
  }
}

TEST_P(StridedData, ATransposedImageIsPadded) {
  for (std::uint64_t seed = 0; seed < seeds(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto [memory, how] = somewhere(random, GetParam());
    const DType dtype = random.pick(all_dtypes);
    const std::uint64_t rows = random.between(20, 140);
    const std::uint64_t columns = random.between(50, 200);
    const std::uint64_t channels = random.pick(std::array{1U, 2U, 3U, 4U, 6U, 16U});
    const auto element = static_cast<std::int64_t>(size_of(dtype));
    const auto pixel = static_cast<std::int64_t>(channels) * element;
    const Arrangement turned{.axes = {{rows, pixel},
                                      {columns, static_cast<std::int64_t>(rows) * pixel},
                                      {channels, element}}};
    std::vector<std::uint8_t> stored(rows * columns * pixel);
    for (std::uint8_t& byte : stored) byte = static_cast<std::uint8_t>(random.between(0, 63));
    Values packed(dtype, rows * columns * channels);
    for (std::uint64_t at = 0; at < rows * columns; ++at) {
      std::memcpy(static_cast<char*>(packed.view().data) + at * pixel,
                  &stored[(at % columns * rows + at / columns) * pixel], pixel);
    }
    const PadOptions options{.fill = 7,
                             .axes = {{rows, 3, 8}, {columns, 5, random.between(0, 9)}, {channels}},
                             .mode = random.pick(all_pad_modes)};
    Values expected(dtype, options.axes[0].padded() * options.axes[1].padded() * channels);
    const Placed source(runtime, memory, stored);
    const Placed target(runtime, memory, expected.view(), random.one_in(4) ? 1 : 0);
    reference::pad(packed.view(), expected.view(), options);
    pad_into(runtime, {source.view().bytes(), dtype, turned}, target.view(), options, how);
    EXPECT_TRUE(target.read_back() == expected);
  }
}

TEST_P(StridedData, IsCompacted) {
  for (std::uint64_t seed = 0; seed < seeds(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto [memory, how] = somewhere(random, GetParam());
    const Scattered source(runtime, random, memory, random_shape(random));
    const CompactOptions options{.drop = 1, .task_size = random.between(0, 1) * 777};
    Values expected(source.elements.dtype, source.elements.size);
    const Placed target(runtime, memory, expected.view(), random.between(0, 3));
    const std::uint64_t kept = reference::compact(source.packed.view(), expected.view(), options);
    ASSERT_EQ(compact_into(runtime, source.elements, target.view(), options, how).kept, kept);
    if (kept == 0) continue;
    EXPECT_EQ(std::memcmp(target.read_back().view().data, expected.view().data,
                          kept * size_of(source.elements.dtype)),
              0);
  }
}

TEST_P(StridedData, IsReducedToTheSameBits) {
  for (std::uint64_t seed = 0; seed < seeds(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto [memory, how] = somewhere(random, GetParam());
    const Scattered source(runtime, random, memory, random_shape(random));
    const ReduceOp op = random.pick(all_reduce_ops);
    EXPECT_EQ(reduce(runtime, source.elements, {.op = op, .task_size = 1}, how).value.text(),
              reference::reduce(source.packed.view(), op).text());
  }
}

TEST_P(StridedData, IsCountedWithStridedWeightsAndAMask) {
  for (std::uint64_t seed = 0; seed < seeds(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto [memory, how] = somewhere(random, GetParam());
    const std::vector<std::uint64_t> shape = random_shape(random);
    const Scattered samples(runtime, random, memory, shape);
    const Scattered weights(runtime, random, memory, shape, DType::i16);
    const Scattered mask(runtime, random, memory, shape, DType::u8);
    HistogramOptions plain{.bins = random.between(1, 300),
                           .range = {{-50, 90}},
                           .task_size = random.between(0, 1) * 1000};
    if (random.one_in(2)) plain.selection.groups = {shape.back()};
    HistogramOptions options = plain;
    if (random.one_in(2)) {
      plain.selection.weights = weights.packed.view();
      options.selection.weights = weights.elements;
    }
    if (random.one_in(2)) {
      plain.selection.mask = mask.packed.view();
      options.selection.mask = mask.elements;
    }
    EXPECT_TRUE(HistogramResult(histogram(runtime, samples.elements, options, how)) ==
                reference::histogram(samples.packed.view(), plain));
    const std::array percents{99.0, 0.0, 50.0};
    const auto got = percentiles(runtime, samples.elements, percents, {}, how);
    const auto want = reference::percentiles(samples.packed.view(), percents);
    for (std::size_t at = 0; at < percents.size(); ++at)
      EXPECT_EQ(got[at].exact(), want[at].exact());
  }
}

YOKE_ON_EACH_SIDE(StridedData);

TEST(Strided, AnIndexIsDividedExactlyUpToTheLimit) {
  constexpr auto most = static_cast<std::uint32_t>(detail::Divisor::limit - 1);
  for (const std::uint32_t length : {1U, 2U, 3U, 7U, 641U, 65536U, 65537U, most / 2 + 2, most}) {
    const std::uint32_t last = most - most % length;
    for (const std::uint32_t whole : {0U, length - 1, length, last - 1, last, most}) {
      std::uint32_t index = whole;
      EXPECT_EQ(detail::Divisor(length).take_place(index), whole % length);
      EXPECT_EQ(index, whole / length);
    }
  }
}

TEST(Strided, IsPackedWhereItCanBe) {
  const std::vector<std::int32_t> data(24);
  const Strided rows(bytes_of(data), DType::i32,
                     {.axes = {{2, 24}, {1, 4000}, {6, 4}}, .offset = 48});
  EXPECT_TRUE(rows.is_packed());
  EXPECT_EQ(rows.data, &data[12]);
  EXPECT_EQ(rows.size, 12);
  EXPECT_FALSE(Strided(bytes_of(data), DType::i32, {.axes = {{2, 24}, {5, 4}}}).is_packed());
}

TEST(Strided, RefusesWhatItCannotRead) {
  const std::vector<std::int32_t> data(24);
  const auto refusal = [&](DType dtype, const Arrangement& arrangement) {
    return thrown_by<InvalidArgument>([&] { Strided(bytes_of(data), dtype, arrangement); });
  };
  EXPECT_THAT(refusal(DType::i32, {.axes = {{24, 4}}, .offset = 1}), HasSubstr("outside"));
  EXPECT_THAT(refusal(DType::i32, {.axes = {{2, -4}}}), HasSubstr("outside"));
  EXPECT_THAT(refusal(DType::i32, {.axes = {{1U << 31, 0}, {1U << 31, 0}}}), HasSubstr("2^60"));
  EXPECT_THAT(refusal(DType::i32, {.encoding = Encoding::f16}), HasSubstr("f32"));

  Runtime runtime(options_for(Rig::none));
  const Strided crop(bytes_of(data), DType::i32, {.axes = {{2, 48}, {3, 4}}});
  std::vector<std::int32_t> target(99);
  EXPECT_THAT(
      thrown_by<InvalidArgument>([&] { pad_into(runtime, crop, target, {.axes = {{3}, {2, 1}}}); }),
      HasSubstr("axes"));
}

TEST(Strided, ReadsTheManualsCrop) {
  Runtime runtime(options_for(Rig::none));
  std::vector<std::uint16_t> image(std::size_t{480} * 640, 0x0300);
  // 100 rows by 200 columns of a big-endian image that is 640 wide, from row 10 and column 20.
  const yoke::Strided crop(yoke::bytes_of(image), yoke::DType::u16,
                           {.axes = {{100, 1280}, {200, 2}}, .offset = 12840, .swapped = true});
  const yoke::HistogramRun counted = yoke::bincount(runtime, crop);
  EXPECT_THAT(counted.counts, ElementsAre(0, 0, 0, 20000));
}

}  // namespace
}  // namespace yoke::test

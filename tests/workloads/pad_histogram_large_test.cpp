// Sizes and counts past 32 bits.
#include <algorithm>
#include <cstring>

#include "support/rig.hpp"
#include "yoke/histogram.hpp"
#include "yoke/pad.hpp"

namespace yoke::test {
namespace {

/// With one thread, or one block, so that a single set of counters meets every sample.
void count_past_32_bits(Rig rig, Memory memory) {
  RuntimeOptions options = options_for(rig);
  options.threads = 1;
  Runtime runtime(options);
  if (rig == Rig::gpu) {
    YOKE_REQUIRE_GPU(runtime);
  }
  Buffer<std::uint8_t> zeros(runtime, (std::uint64_t{1} << 32) + 1000);
  zeros[zeros.size() - 1] = 9;
  std::optional<DeviceBuffer<std::uint8_t>> copy;
  if (memory == Memory::device) copy.emplace(runtime, zeros.size()).upload(zeros);
  const RunOptions run{
      .policy = rig == Rig::gpu ? Policy::gpu : Policy::cpu, .blocks = 1, .block_threads = 1024};
  const HistogramRun result =
      histogram(runtime, copy ? View(*copy) : View(zeros), {.range = Interval{0, 256}}, run);
  EXPECT_EQ(result.counts[0], zeros.size() - 1);
  EXPECT_EQ(result.counts[9], 1);
}

void pad_past_32_bits(Rig rig, Policy policy) {
  Runtime runtime(options_for(rig));
  if (rig == Rig::gpu) {
    YOKE_REQUIRE_GPU(runtime);
  }
  const PadOptions matrix{.rows = 65535, .cols = 65536, .pad = 3, .fill = 255};
  Buffer<std::uint8_t> data(runtime, matrix.rows * (matrix.cols + matrix.pad));
  // Each row is a window on one long pattern, at an offset of its own.
  std::vector<std::uint8_t> pattern(matrix.rows + matrix.cols);
  for (std::size_t i = 0; i < pattern.size(); ++i)
    pattern[i] = static_cast<std::uint8_t>(i * i / 7 % 251);
  for (std::uint64_t row = 0; row < matrix.rows; ++row)
    std::memcpy(&data[row * matrix.cols], &pattern[row], matrix.cols);

  pad(runtime, data, matrix, {.policy = policy});
  for (std::uint64_t row = 0; row < matrix.rows; ++row) {
    const std::uint8_t* start = &data[row * (matrix.cols + matrix.pad)];
    ASSERT_EQ(std::memcmp(start, &pattern[row], matrix.cols), 0) << "row " << row;
    ASSERT_EQ(std::count(start + matrix.cols, start + matrix.cols + matrix.pad, 255), 3)
        << "row " << row;
  }
}

TEST(HistogramLarge, OneBinPast32Bits) { count_past_32_bits(Rig::none, Memory::pinned); }
TEST(GpuHistogramLarge, OneBinPast32Bits) { count_past_32_bits(Rig::gpu, Memory::device); }
TEST(PadLarge, MoreBytesThan32BitsCount) { pad_past_32_bits(Rig::none, Policy::cpu); }
TEST(GpuPadLarge, MoreBytesThan32BitsCount) { pad_past_32_bits(Rig::gpu, Policy::gpu); }

}  // namespace
}  // namespace yoke::test

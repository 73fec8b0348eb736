#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "support/rig.hpp"
#include "yoke/compact.hpp"

namespace yoke {
namespace {

constexpr std::uint64_t leading_zeros = (std::uint64_t{1} << 32) + 12'345;
constexpr std::uint64_t tail_size = 300'000;
constexpr std::uint64_t total_size = leading_zeros + tail_size;
constexpr std::uint8_t dropped_byte = 255;

/// Zeros, and then a tail in which every third byte is dropped. The zeros are never written, so on
/// the CPU they take no memory.
void expect_compaction_past_32_bits(Runtime& runtime, Policy policy) {
  const auto unmap = [](void* pages) { munmap(pages, total_size); };
  const std::unique_ptr<void, decltype(unmap)> memory(
      mmap(nullptr, total_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(memory.get(), MAP_FAILED);
  madvise(memory.get(), total_size, MADV_HUGEPAGE);  // Saves a million page faults.
  const std::span values(static_cast<std::uint8_t*>(memory.get()), total_size);
  const std::span tail = values.last(tail_size);
  std::vector<std::uint8_t> expected;
  for (std::uint64_t index = 0; index < tail_size; ++index) {
    tail[index] = index % 3 == 0 ? dropped_byte : static_cast<std::uint8_t>(1 + index % 251);
    if (tail[index] != dropped_byte) expected.push_back(tail[index]);
  }

  const CompactRun result = compact(runtime, values, {.drop = dropped_byte}, {.policy = policy});
  ASSERT_EQ(result.kept, leading_zeros + expected.size());
  EXPECT_TRUE(std::ranges::equal(tail.first(expected.size()), expected));
  // Where an offset that had lost its upper bits would have written.
  EXPECT_EQ(std::ranges::max(values.first(2 * tail_size)), 0);
}

TEST(LargeCompact, KeepsMoreThan2To32Elements) {
  Runtime runtime({.devices = Devices::none()});
  expect_compaction_past_32_bits(runtime, Policy::cpu);
}

TEST(GpuLargeCompact, KeepsMoreThan2To32Elements) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  expect_compaction_past_32_bits(runtime, Policy::gpu);
  expect_compaction_past_32_bits(runtime, Policy::dynamic);
}

}  // namespace
}  // namespace yoke

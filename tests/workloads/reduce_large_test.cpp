// Sizes at which counters wrap and float sums drift.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <vector>

#include "support/rig.hpp"
#include "yoke/buffer.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

/// Any number of copies of one value, in little memory: one stretch is mapped again and again.
template <class T>
class Copies {
 public:
  Copies(std::uint64_t size, T value)
      : size_(size), bytes_(task_count(size * sizeof(T), stretch) * stretch) {
    const int file = memfd_create("copies", 0);
    require(file >= 0 && ftruncate(file, stretch) == 0);
    first_ = static_cast<char*>(mmap(nullptr, bytes_, PROT_NONE, MAP_SHARED, file, 0));
    require(first_ != MAP_FAILED);
    for (std::uint64_t offset = 0; offset < bytes_; offset += stretch) {
      require(mmap(first_ + offset, stretch, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                   0) != MAP_FAILED);
    }
    close(file);
    std::fill_n(reinterpret_cast<T*>(first_), stretch / sizeof(T), value);
  }
  Copies(const Copies&) = delete;
  Copies& operator=(const Copies&) = delete;
  ~Copies() { munmap(first_, bytes_); }

  [[nodiscard]] View view() const { return {first_, size_, dtype_of<T>()}; }

 private:
  static constexpr std::uint64_t stretch = std::uint64_t{4} << 20;
  static void require(bool done) {
    if (!done) throw std::system_error(errno, std::generic_category(), "mapping the copies");
  }

  std::uint64_t size_;
  std::uint64_t bytes_;
  char* first_ = nullptr;
};

std::uint64_t past_32_bits() { return (std::uint64_t{1} << (quick() ? 20 : 32)) + 5; }

using LargeReduce = OnDevice;

TEST_P(LargeReduce, AHundredMillionF32sDoNotDrift) {
  const Copies values(100'000'000, 1.23F);
  for (const Policy policy : {Policy::cpu, Policy::dynamic, Policy::gpu}) {
    if (quick() && policy != Policy::gpu) continue;
    EXPECT_EQ(reduce(runtime, values.view(), {}, {.policy = policy}).value.text(),
              "123000001.90734863");
  }
}

TEST_P(LargeReduce, SumsMoreThanTwoToThe32Elements) {
  const Copies<std::int8_t> values(past_32_bits(), -127);
  const Policy policy = GetParam() == Rig::gpu ? Policy::gpu : Policy::cpu;
  EXPECT_EQ(reduce(runtime, values.view(), {}, {.policy = policy}).value.to<std::int64_t>(),
            -127 * static_cast<std::int64_t>(past_32_bits()));
}

YOKE_ON_EACH_DEVICE(LargeReduce);

using LargeReduceKernels = OnDevice;

TEST_P(LargeReduceKernels, EachStrategyGoesPastTwoToThe20BlocksAndLeavesItsInput) {
  std::vector<std::uint8_t> values(quick() ? 100'033 : (1 << 26) + (1 << 25) + 33, 3);
  values.back() = 200;
  DeviceBuffer<std::uint8_t> on_gpu(runtime, values.size());
  on_gpu.upload(values);
  for (const ReduceStrategy strategy : all_reduce_strategies) {
    const ReduceRun run = reduce(runtime, on_gpu, {.strategy = strategy}, {.block_threads = 32});
    EXPECT_EQ(run.value.to<std::uint64_t>(), 3 * values.size() + 197) << name(strategy);
  }
  std::vector<std::uint8_t> after(values.size());
  on_gpu.download(after);
  EXPECT_TRUE(after == values);
}

TEST_P(LargeReduceKernels, EachStrategyIndexesPastTwoToThe32InGpuMemory) {
  const Copies<std::uint8_t> values(past_32_bits(), 255);
  DeviceBuffer<std::uint8_t> on_gpu(runtime, values.view().size);
  on_gpu.upload(values.view().as<std::uint8_t>());
  on_gpu.upload(std::vector<std::uint8_t>(5, 0));  // An index that wraps reads these again.
  for (const ReduceStrategy strategy : all_reduce_strategies) {
    EXPECT_EQ(reduce(runtime, on_gpu, {.strategy = strategy}).value.to<std::uint64_t>(),
              255 * (past_32_bits() - 5))
        << name(strategy);
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, LargeReduceKernels, testing::Values(Rig::gpu));

}  // namespace
}  // namespace yoke::test

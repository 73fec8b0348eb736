// CUDA's rules, in a program that uses CUDA itself.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

#include "runtime/core/gpu_probes.hpp"
#include "support/rig.hpp"
#include "yoke/histogram.hpp"
#include "yoke/pad.hpp"

namespace yoke::test {
namespace {

class GpuRules : public testing::Test {
 protected:
  void SetUp() override { YOKE_REQUIRE_GPU(runtime); }

  static std::uint64_t count(Runtime& on, View bytes, std::uint8_t value,
                             const RunOptions& options = {}) {
    return histogram(on, bytes, {.range = Interval{0, 256}}, options).counts[value];
  }

  Runtime runtime{options_for(Rig::gpu)};
};

TEST_F(GpuRules, DeviceDataIsReadAfterTheCallersWorkInEitherDefaultStream) {
  DeviceBuffer<std::uint8_t> bytes(runtime, 100'000);
  std::uint8_t value = 0;
  // Twice, since a kernel's first launch waits for the GPU anyway.
  for (Stream stream : {Stream{}, Stream{}, stream_per_thread()}) {
    for (const Launch launch : {Launch::resident, Launch::per_lease}) {
      fill_slowly(stream, bytes, ++value);
      EXPECT_EQ(count(runtime, bytes, value, {.launch = launch}), bytes.size());
    }
  }
}

TEST_F(GpuRules, ThePerThreadStreamIsThatOfTheThreadThatLaunches) {
  DeviceBuffer<std::uint8_t> bytes(runtime, 100'000);
  for (std::uint8_t value = 1; value < 4; ++value) {
    Histogram job(bytes, {.range = Interval{0, 256}});
    fill_slowly(stream_per_thread(), bytes, value);
    runtime.launch(job, {.cuda_stream = stream_per_thread()}).finish();
    EXPECT_EQ(job.result().counts[value], bytes.size());
  }
}

TEST_F(GpuRules, TheCallerKeepsItsOwnContextOrItsLackOfOne) {
  const auto use_yoke = [] {
    Runtime own(options_for(Rig::gpu));
    const Buffer<std::uint8_t> pinned(own, 1000);
    DeviceBuffer<std::uint8_t> bytes(own, 1000);
    bytes.upload(std::vector<std::uint8_t>(1000, 5));
    EXPECT_EQ(count(own, bytes, 5), 1000U);
    EXPECT_EQ(count(own, std::vector<std::uint8_t>(1000, 6), 6, {.policy = Policy::gpu}), 1000U);
  };
  std::thread([&] {
    use_yoke();
    EXPECT_EQ(current_context(), nullptr);
    const std::shared_ptr<void> context = foreign_context();
    use_yoke();
    EXPECT_EQ(current_context(), context.get());
  }).join();
}

TEST_F(GpuRules, GpuMemoryInAPlainSpanIsRefused) {
  DeviceBuffer<std::uint8_t> bytes(runtime, 1000);
  const std::span plain(bytes.data(), bytes.size());
  Runtime cold({.devices = Devices::none()});
  for (Runtime* on : {&runtime, &cold}) {
    EXPECT_THAT(thrown_by<InvalidArgument>([&] { count(*on, plain, 0); }),
                testing::HasSubstr("DeviceSpan"));
  }
}

// Whether a file's pages can be pinned for writing depends on the file system.
TEST_F(GpuRules, ASharedFileMappingIsPaddedRightlyAndSparesTheGpu) {
  constexpr std::size_t rows = 1000, cols = 999, size = rows * (cols + 1);
  std::FILE* const file = std::tmpfile();
  ASSERT_EQ(ftruncate(fileno(file), size), 0);
  void* const mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
  const std::span data(static_cast<std::uint8_t*>(mapped), size);
  std::ranges::fill(data, 7);
  const Report report = pad(runtime, data, {.rows = rows, .cols = cols, .pad = 1, .fill = 9},
                            {.policy = Policy::dynamic});
  RecordProperty("failure", report.gpus.at(0).failure);
  for (std::size_t at = 0; at < size; ++at) ASSERT_EQ(data[at], at % (cols + 1) == cols ? 9 : 7);

  ASSERT_EQ(mprotect(mapped, size, PROT_READ), 0);
  const HistogramRun run =
      histogram(runtime, data, {.range = Interval{0, 256}, .split = Split::output},
                {.policy = Policy::dynamic});
  RecordProperty("read_only_failure", run.report.gpus.at(0).failure);
  EXPECT_EQ(run.counts[9], rows);
  EXPECT_EQ(count(runtime, data, 9, {.policy = Policy::gpu}), rows);
  munmap(mapped, size);
  EXPECT_EQ(std::fclose(file), 0);
}

TEST_F(GpuRules, AForkedChildGoesOnWithTheCpuAndSaysWhy) {
  const std::vector<std::uint8_t> bytes(1 << 20, 3);
  ASSERT_EQ(count(runtime, bytes, 3, {.policy = Policy::gpu}), bytes.size());
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool right = count(runtime, bytes, 3, {.policy = Policy::dynamic}) == bytes.size();
    _exit(right && runtime.why_no_gpu().find("forked") != std::string::npos ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(count(runtime, bytes, 3, {.policy = Policy::gpu}), bytes.size());
}

}  // namespace
}  // namespace yoke::test

// What only a real GPU can show: real faults, and memory and streams that yoke did not make.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstring>
#include <thread>

#include "runtime/core/gpu_probes.hpp"
#include "support/rig.hpp"
#include "yoke/histogram.hpp"
#include "yoke/pad.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;

struct GpuCounter {
  Plan its_plan{.tasks = 1000, .repeatable = true};
  KernelFault fault = KernelFault::none;
  std::uint64_t tasks_run = 0;

  [[nodiscard]] Plan plan() const { return its_plan; }
  Kernel gpu(GpuContext& gpu) { return counting_kernel(gpu, &tasks_run, fault, its_plan.in_place); }
};

struct SharedCounter : GpuCounter {
  bool cpu_throws = false;

  static std::uint64_t make_state(Side /*side*/) { return 0; }
  void cpu(const Claim& claim, std::uint64_t& count) const {
    if (cpu_throws) throw std::runtime_error("broken body");
    if (its_plan.in_place) claim.publish();
    count += claim.tasks().size();
  }
  void merge(const std::uint64_t& count) { tasks_run += count; }
};

class GpuRuntime : public testing::Test {
 protected:
  void SetUp() override { YOKE_REQUIRE_GPU(runtime); }
  Runtime runtime{options_for(Rig::gpu)};
};

TEST_F(GpuRuntime, AWorkloadWithOnlyAGpuBodyRunsThere) {
  GpuCounter job;
  EXPECT_EQ(runtime.run(job).tasks.gpu, 1000);
  EXPECT_EQ(job.tasks_run, 1000);
  EXPECT_THAT(runtime.supports(job, {.policy = Policy::cpu}).obstacle, HasSubstr("no CPU body"));
}

TEST_F(GpuRuntime, MoreBlocksThanCanBeResidentStillFinishAChain) {
  for (const Launch launch : {Launch::resident, Launch::per_lease}) {
    SharedCounter job;
    job.its_plan = {.tasks = quick() ? 400U : 3000U, .in_place = true};
    const Report report = runtime.run(
        job,
        {.policy = Policy::static_split, .launch = launch, .blocks = 3000, .block_threads = 1024});
    EXPECT_EQ(job.tasks_run, job.its_plan.tasks);
    const GpuReport& gpu = report.gpus.at(0);
    EXPECT_GT(gpu.flag_wait_seconds, 0);
    EXPECT_LT(gpu.flag_wait_seconds, gpu.blocks * report.seconds);
  }
}

TEST_F(GpuRuntime, FindsMemoryThatTheProgramPinnedItself) {
  const std::shared_ptr<void> memory = foreign_pinned_memory(100'000);
  std::memset(memory.get(), 7, 100'000);
  const std::span bytes(static_cast<const std::uint8_t*>(memory.get()) + 10, 99'990);
  const HistogramRun run =
      histogram(runtime, bytes, {.range = Interval{0, 256}}, {.policy = Policy::gpu});
  EXPECT_EQ(run.report.memory, Memory::pinned);
  EXPECT_EQ(run.counts[7], bytes.size());
}

// Long enough for the copy engine to bring it in, and for every slot to be used again.
TEST_F(GpuRuntime, ALongInputIsRightByEveryRoute) {
  const std::size_t size = (quick() ? 33 << 20 : 200 << 20) + 12345;
  std::vector<std::uint8_t> pageable(size);
  std::array<std::uint64_t, 256> expected{};
  for (std::size_t at = 0; at < size; at += 1000) {
    const std::size_t run = std::min<std::size_t>(1000, size - at);
    const auto value = static_cast<std::uint8_t>(at / 1000 % 251 + (at >> 20));
    std::memset(&pageable[at], value, run);
    expected.at(value) += run;
  }
  Buffer<std::uint8_t> pinned(runtime, size);
  std::ranges::copy(pageable, pinned.begin());
  for (const View samples : {View(pinned), View(pageable)}) {
    for (const Launch launch : {Launch::resident, Launch::per_lease}) {
      const RunOptions options{
          .policy = Policy::static_split, .alpha = quick() ? 0.9 : 0.1, .launch = launch};
      EXPECT_THAT(histogram(runtime, samples, {.range = Interval{0, 256}}, options).counts,
                  testing::ElementsAreArray(expected));
    }
  }
}

// Small results lie in a buffer that the runs share, and large ones in memory of their own.
TEST_F(GpuRuntime, ZeroedMemoryOfAnySizeIsZeroAfterAFinishedOrACancelledRun) {
  struct Probe {
    std::size_t size = 0;
    std::int64_t zeros = -1;
    GpuCounter counter{};

    [[nodiscard]] Plan plan() const { return counter.plan(); }
    Kernel gpu(GpuContext& gpu) {
      gpu.collect(gpu.zeroed<char>(size),
                  [this](std::span<const char> bytes) { zeros = std::ranges::count(bytes, 0); });
      return counter.gpu(gpu);
    }
  };
  for (const std::size_t size : {1, 4097, (1 << 20) - 256, 1 << 20, (1 << 20) + 1, 4097}) {
    GpuCounter endless{.its_plan = {.tasks = max_tasks}};
    EXPECT_THROW(runtime.run(endless, {.timeout = std::chrono::milliseconds(20)}), Cancelled);
    for (int run = 0; run < 2; ++run) {
      Probe probe{size};
      runtime.run(probe);
      EXPECT_EQ(probe.zeros, size);
      EXPECT_EQ(probe.counter.tasks_run, 1000);
    }
  }
}

TEST_F(GpuRuntime, PinsTwoRangesThatShareAPage) {
  const std::vector<char> bytes(200);
  GpuCounter job;
  job.its_plan.shared = {{bytes.data(), 90}, {&bytes[100], 60}, {&bytes[150], 50}};
  EXPECT_EQ(runtime.run(job).tasks.gpu, 1000);
}

TEST_F(GpuRuntime, RunsBehindWhatIsOnTheCallersStream) {
  DeviceBuffer<std::uint8_t> bytes(runtime, 100'000);
  bytes.upload(std::vector<std::uint8_t>(bytes.size(), 1));
  const std::shared_ptr<CUstream_st> stream = foreign_stream();
  for (const Launch launch : {Launch::resident, Launch::per_lease}) {
    const auto value = static_cast<std::uint8_t>(10 + static_cast<int>(launch));
    fill_slowly(stream.get(), bytes, value);
    const RunOptions options{.launch = launch, .cuda_stream = stream.get()};
    EXPECT_EQ(histogram(runtime, bytes, {.range = Interval{0, 256}}, options).counts[value],
              bytes.size());
  }
}

TEST_F(GpuRuntime, RefusesHostMemoryThatIsPassedAsDeviceMemory) {
  std::vector<std::uint8_t> bytes(100);
  EXPECT_THAT(
      thrown_by<Unsupported>([&] { histogram(runtime, DeviceSpan(bytes.data(), bytes.size())); }),
      HasSubstr("device memory"));
}

TEST_F(GpuRuntime, ATileTooLargeForABlockIsRefusedBeforeAnyDataMoves) {
  Buffer<std::uint8_t> data(runtime, 4 << 20);
  data[0] = 5;
  const PadOptions matrix{.rows = 4096, .cols = 1000, .pad = 24, .fill = 1, .task_size = 1 << 20};
  EXPECT_THAT(
      thrown_by<Unsupported>([&] { pad(runtime, data, matrix, {.policy = Policy::static_split}); }),
      HasSubstr("shared memory"));
  EXPECT_EQ(std::ranges::count(data, 1), 0);
}

TEST_F(GpuRuntime, ACpuFailureAndATimeoutStopASpinningKernel) {
  for (const Launch launch : {Launch::resident, Launch::per_lease}) {
    SharedCounter broken;
    broken.its_plan = {.tasks = 1000, .in_place = true};
    broken.cpu_throws = true;
    EXPECT_THAT(thrown_by<BufferUndefined>([&] {
                  runtime.run(broken, {.policy = Policy::static_split, .launch = launch});
                }),
                HasSubstr("broken body"));

    GpuCounter endless{.its_plan = {.tasks = max_tasks}};
    EXPECT_THROW(runtime.run(endless, {.launch = launch, .timeout = std::chrono::milliseconds(50)}),
                 Cancelled);
  }
  GpuCounter next;
  EXPECT_EQ(runtime.run(next).tasks.gpu, 1000);
}

class GpuFault : public GpuRuntime {};

TEST_F(GpuFault, ARefusedLaunchAndALackOfMemoryNameTheCallAndSpareTheGpu) {
  for (const auto& [fault, call] :
       {std::pair{KernelFault::bad_launch, "cudaLaunchKernel"},
        std::pair{KernelFault::out_of_memory, "cudaMallocFromPoolAsync"}}) {
    for (const Launch launch : {Launch::resident, Launch::per_lease}) {
      SharedCounter job;
      job.fault = fault;
      EXPECT_THAT(
          thrown_by<GpuError>([&] { runtime.run(job, {.policy = Policy::gpu, .launch = launch}); }),
          HasSubstr(call));
      const Report report = runtime.run(job, {.policy = Policy::dynamic, .launch = launch});
      EXPECT_THAT(report.gpus.at(0).failure, HasSubstr(call));
      EXPECT_EQ(job.tasks_run, 1000);
    }
  }
  GpuCounter next;
  EXPECT_EQ(runtime.run(next).tasks.gpu, 1000);
}

TEST_F(GpuFault, ARequestThatCannotFitLeavesTheFreeMemoryToOthers) {
  SharedCounter job;
  job.fault = KernelFault::out_of_memory;
  const std::int64_t before = free_gpu_memory();
  std::int64_t least = before;
  {
    const std::jthread watcher([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) least = std::min(least, free_gpu_memory());
    });
    EXPECT_THROW(runtime.run(job, {.policy = Policy::gpu}), GpuError);
  }
  EXPECT_GT(least, before / 2);
}

TEST_F(GpuFault, ARefusedPinNamesTheCall) {
  void* const forbidden = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  SharedCounter job;
  job.its_plan.shared = {{forbidden, 4096}};
  EXPECT_THAT(thrown_by<GpuError>([&] { runtime.run(job, {.policy = Policy::gpu}); }),
              HasSubstr("cudaHostRegister"));
  EXPECT_EQ(runtime.run(job, {.policy = Policy::dynamic}).tasks.cpu, 1000);
  munmap(forbidden, 4096);
}

TEST_F(GpuFault, AKernelThatNeverPublishesIsAnErrorAndNotAHang) {
  GpuCounter job{.its_plan = {.tasks = 100, .in_place = true}, .fault = KernelFault::never_publish};
  EXPECT_THAT(thrown_by<BufferUndefined>([&] { runtime.run(job); }), HasSubstr("must publish"));
}

// A trap spoils CUDA for the whole process, so these run in a child.
[[noreturn]] void trap_and_carry_on(Launch launch, bool in_place) {
  bool right = false;
  {
    Runtime runtime;
    SharedCounter job;
    job.its_plan = {.tasks = 1000, .in_place = in_place, .repeatable = !in_place};
    job.fault = KernelFault::trap;
    try {
      right = runtime.run(job, {.policy = Policy::dynamic, .launch = launch}).tasks.cpu == 1000 &&
              job.tasks_run == 1000;
    } catch (const BufferUndefined& error) {
      std::fputs(error.what(), stderr);
      right = in_place;
    }
    SharedCounter next;
    right = right && runtime.run(next, {.policy = Policy::dynamic}).device == "none" &&
            next.tasks_run == 1000;
  }
  std::exit(right ? 0 : 1);  // NOLINT(concurrency-mt-unsafe): the runtime's threads have ended
}

TEST_F(GpuFault, ATrappingKernelLeavesTheJobToTheCpuOrItsBufferUndefined) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const Launch launch : {Launch::resident, Launch::per_lease}) {
    EXPECT_EXIT(trap_and_carry_on(launch, false), testing::ExitedWithCode(0),
                "CPU takes over.*cudaError");
    EXPECT_EXIT(trap_and_carry_on(launch, true), testing::ExitedWithCode(0),
                "cudaError.*undefined");
  }
}

}  // namespace
}  // namespace yoke::test

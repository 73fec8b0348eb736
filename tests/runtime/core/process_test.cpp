// What the rest of the process may do to a runtime: fork, run out of threads, or use CUDA itself.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "device/gpu_set.hpp"
#include "memory/pin_table.hpp"
#include "support/rig.hpp"
#include "yoke/detail/cancel_scope.hpp"
#include "yoke/pad.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

// The sanitizers cannot follow threads that start after a fork.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
std::int64_t sum_of_ones(Runtime& runtime, const RunOptions& options = {}) {
  const std::vector<std::int32_t> ones(1 << 20, 1);
  return reduce(runtime, ones, {}, options).value.to<std::int64_t>().value();
}

TEST(Process, AForkedChildUsesAndDestroysItsParentsRuntime) {
  for (const CpuBackend backend : {CpuBackend::tbb, CpuBackend::threads}) {
    std::optional<Runtime> runtime(
        RuntimeOptions{.threads = 4, .cpu_backend = backend, .devices = Devices::emulated()});
    const RunOptions shared{.policy = Policy::dynamic};
    ASSERT_EQ(sum_of_ones(runtime.value(), shared), 1 << 20);
    const std::vector<std::int32_t> values(1000);
    Reduction earlier(values);
    std::optional<yoke::Run> launched = runtime.value().launch(earlier, shared);

    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      Runtime fresh({.cpu_backend = backend, .devices = Devices::none()});
      const bool right = sum_of_ones(runtime.value(), shared) == 1 << 20 &&
                         sum_of_ones(fresh) == 1 << 20 && thrown_by<Unsupported>([&] {
                                                            launched.value().finish();
                                                          }).find("forked") != std::string::npos;
      launched.reset();
      runtime.reset();
      _exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(launched.value().finish().tasks.total, 1U);
  }
}
#endif

TEST(Process, AnObserverThatThrowsAfterTheMergeLeavesAnInPlaceBufferUndefined) {
  struct Late : Observer {
    bool at_end = false;
    void on_sync(SyncPoint point) override {
      if (point == SyncPoint::after_both && !at_end) throw std::runtime_error("disk full");
    }
    void on_end(const Report& /*report*/) override {
      if (at_end) throw std::runtime_error("disk full");
    }
  } late;
  Runtime runtime({.cpu_backend = CpuBackend::threads, .devices = Devices::none()});
  std::vector<std::uint8_t> data(12);
  for (const bool at_end : {false, true}) {
    late.at_end = at_end;
    EXPECT_THAT(thrown_by<BufferUndefined>([&] {
                  pad(runtime, data, {.rows = 3, .cols = 3, .pad = 1}, {.observers = {&late}});
                }),
                testing::HasSubstr("disk full"));
  }
}

TEST(Process, AReaderThatIsStillDecodingHearsOfTheTimeout) {
  Runtime runtime({.cpu_backend = CpuBackend::threads, .devices = Devices::none()});
  const InputReader endless = [](std::uint64_t, std::span<std::byte>) {
    while (true) detail::CancelScope::check();
  };
  EXPECT_THAT(thrown_by<Cancelled>([&] {
                reduce(runtime, View(nullptr, 100, DType::u8), {},
                       {.timeout = std::chrono::milliseconds(1), .read_input = endless});
              }),
              testing::HasSubstr("timeout"));
}

TEST(Process, AGpuWithADisplayGetsNoPersistentKernelUnlessAsked) {
  const auto launch_on = [](bool watchdog, Launch asked) {
    Runtime runtime({.cpu_backend = CpuBackend::threads,
                     .devices = Devices::emulated({EmulatedGpu{.watchdog = watchdog}})});
    std::vector<std::uint8_t> data(12);
    const RunOptions options{.policy = Policy::gpu, .launch = asked};
    return pad(runtime, data, {.rows = 3, .cols = 3, .pad = 1}, options).gpus.at(0).launch;
  };
  EXPECT_EQ(launch_on(false, Launch::automatic), Launch::resident);
  EXPECT_EQ(launch_on(true, Launch::automatic), Launch::per_lease);
  EXPECT_EQ(launch_on(true, Launch::resident), Launch::resident);
}

TEST(Process, AGpuIsOnOfferNativelyOrUnderWslUnlessItIsHidden) {
  for (const char* sign : {"dev/nvidiactl", "usr/lib/wsl/lib/libcuda.so.1"}) {
    const std::filesystem::path root = testing::TempDir() + "root" + std::to_string(getpid());
    std::filesystem::create_directories((root / sign).parent_path());
    EXPECT_FALSE(detail::gpu_is_on_offer(root, nullptr));
    std::ofstream(root / sign).put('\n');
    EXPECT_TRUE(detail::gpu_is_on_offer(root, nullptr));
    EXPECT_TRUE(detail::gpu_is_on_offer(root, "1"));
    EXPECT_FALSE(detail::gpu_is_on_offer(root, ""));
    EXPECT_FALSE(detail::gpu_is_on_offer(root, "-1"));
    std::filesystem::remove_all(root);
  }
}

TEST(Process, APinForReadingIsNotLentToAWriter) {
  using detail::PinUse;
  const auto table = std::make_shared<detail::PinTable>(
      detail::PinTable::System{.pin = [](Bytes, PinUse use) { return std::optional(use); },
                               .unpin = [](const void*) {},
                               .pinned_by_others = [](const void*) { return std::uint64_t{0}; }});
  const std::array<char, 8> memory{};
  const detail::Pin reader = table->pin(bytes_of(memory), PinUse::read);
  EXPECT_TRUE(table->hold(bytes_of(memory), PinUse::read));
  EXPECT_FALSE(table->hold(bytes_of(memory), PinUse::write));
}

TEST(Process, MemoryThatIsPinnedInPartIsPinnedAroundThat) {
  using detail::PinUse;
  const std::array<char, 1000> memory{};
  std::vector<int> pins(memory.size());
  std::fill_n(&pins[333], 100, 1);  // The program's own.
  std::map<const void*, std::span<int>> made;
  const auto place = [&](const void* at) { return static_cast<const char*>(at) - memory.data(); };
  const auto table = std::make_shared<detail::PinTable>(detail::PinTable::System{
      .pin = [&](Bytes bytes, PinUse use) -> std::optional<PinUse> {
        const std::span part = std::span(pins).subspan(place(bytes.data), bytes.size);
        if (std::ranges::count(part, 1) != 0) return std::nullopt;
        std::ranges::fill(made[bytes.data] = part, 1);
        return use;
      },
      .unpin = [&](const void* data) { std::ranges::fill(made.at(data), 0); },
      .pinned_by_others = [&](const void* at) -> std::uint64_t {
        return place(at) >= 333 && place(at) < 433 ? 433 - place(at) : 0;
      }});
  detail::Pin part = table->pin({&memory[700], 50});
  EXPECT_FALSE(table->hold(bytes_of(memory), PinUse::read));
  detail::Pin all = table->pin(bytes_of(memory));
  part.reset();
  EXPECT_EQ(std::ranges::count(pins, 1), 1000);
  all.reset();
  EXPECT_EQ(std::ranges::count(pins, 1), 100);
}

// The mock stays loaded, so this is done in a process of its own.
[[noreturn]] void run_on_mock_drivers_memory() {
  Runtime runtime({.cpu_backend = CpuBackend::threads, .devices = Devices::none()});
  const std::vector<std::int32_t> values{1, 2};
  const auto sum = [&] { return reduce(runtime, values).value.to<int>(); };
  bool right = sum() == 3;
  void* const driver = dlopen(YOKE_MOCK_DRIVER, RTLD_NOW);
  int& kind = *static_cast<int*>(dlsym(driver, "mock_memory_kind"));
  const int& waits = *static_cast<int*>(dlsym(driver, "mock_waits"));
  right = right && sum() == 3 && waits == 0;
  kind = 1;
  right = right && sum() == 3 && waits == 1;
  kind = 2;
  right = right && thrown_by<InvalidArgument>(sum).find("DeviceSpan") != std::string::npos;
  _exit(right ? 0 : 1);
}

TEST(Process, OnAMockDriverManagedMemoryIsAwaitedAndDeviceMemoryRefused) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_on_mock_drivers_memory(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace yoke::test

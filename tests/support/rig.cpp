#include "support/rig.hpp"

#include <spdlog/logger.h>

#include <cstdlib>

namespace yoke::test {
namespace {
#ifdef __SANITIZE_THREAD__
constexpr bool under_thread_sanitizer = true;
#else
constexpr bool under_thread_sanitizer = false;
#endif
}  // namespace

RuntimeOptions options_for(Rig rig, CpuBackend backend) {
  RuntimeOptions options{.threads = 4,
                         .cpu_backend = under_thread_sanitizer ? CpuBackend::threads : backend,
                         .logger = std::make_shared<spdlog::logger>("test")};
  if (rig == Rig::none) options.devices = Devices::none();
  if (rig == Rig::emulated) options.devices = Devices::emulated();
  return options;
}

RuntimeOptions options_for(std::vector<EmulatedGpu> gpus) {
  RuntimeOptions options = options_for(Rig::none, CpuBackend::threads);
  options.devices = Devices::emulated(std::move(gpus));
  return options;
}

std::uint64_t setting(const char* variable, std::uint64_t fallback) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return text != nullptr ? std::stoull(text) : fallback;
}

bool quick() { return setting("YOKE_TEST_QUICK", 0) != 0; }

void OnDevice::SetUp() {
  if (GetParam() == Rig::gpu) {
    YOKE_REQUIRE_GPU(runtime);
  }
}

}  // namespace yoke::test

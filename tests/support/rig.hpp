// Runtimes for tests, and a fixture that runs each test on an emulated and on a real GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "yoke/yoke.hpp"

namespace yoke::test {

enum class Rig : std::uint8_t { none, emulated, gpu };

/// Four threads, and no log. Under ThreadSanitizer the back end is always std::thread, because it
/// cannot see the synchronization inside oneTBB.
RuntimeOptions options_for(Rig rig, CpuBackend backend = CpuBackend::tbb);
RuntimeOptions options_for(std::vector<EmulatedGpu> gpus);

/// A number from the environment, by which a script lengthens or shortens a test.
std::uint64_t setting(const char* variable, std::uint64_t fallback);
/// YOKE_TEST_QUICK=1 asks for fewer and smaller runs, as under compute-sanitizer.
bool quick();

/// The message of the Expected that `action` throws. Fails the test if it throws none.
template <class Expected, class Action>
std::string thrown_by(Action action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

class OnDevice : public testing::TestWithParam<Rig> {
 protected:
  void SetUp() override;
  Runtime runtime{options_for(GetParam())};
};

}  // namespace yoke::test

/// Skips the test, with the reason, unless the runtime has a GPU.
#define YOKE_REQUIRE_GPU(runtime) \
  if ((runtime).gpus().empty()) GTEST_SKIP() << "no GPU: " << (runtime).why_no_gpu()

/// Runs a suite that derives from OnDevice as Emulated/SUITE and as Gpu/SUITE.
#define YOKE_ON_EACH_DEVICE(suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(Emulated, suite, testing::Values(yoke::test::Rig::emulated)); \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, testing::Values(yoke::test::Rig::gpu))

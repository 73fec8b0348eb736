#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "runtime/observe/nvtx_profiler.hpp"
#include "runtime/observe/script.hpp"
#include "yoke/trace.hpp"

namespace yoke::test {
namespace {

TEST(Nvtx, TellsAProfilerOfTheRunItsClaimsAndItsSyncPoints) {
  Dl_info profiler{};
  ASSERT_NE(dladdr(&nvtx_calls(), &profiler), 0);
  setenv("NVTX_INJECTION64_PATH", profiler.dli_fname, 1);  // NOLINT(concurrency-mt-unsafe)

  const auto nvtx = nvtx_observer();
  ScriptedRun script(*nvtx);
  nvtx->on_claim(gpu0, {0, 5});
  script.work(gpu0, {5, 8});
  script.work(cpu1, {8, 10});
  nvtx->on_sync(SyncPoint::after_cpu_join);
  script.fail();
  EXPECT_THAT(
      nvtx_calls(),
      testing::ElementsAre("domain yoke", "start job 10", "start GPU lease 5", "start GPU lease 3",
                           "end GPU lease 3", "start CPU claim 2", "end CPU claim 2",
                           "mark after-cpu-join", "end GPU lease 5", "end job 10"));
}

}  // namespace
}  // namespace yoke::test

// It is linked with OpenMP, and runs under OMP_PROC_BIND.
#include <gtest/gtest.h>
#include <sched.h>

#include <atomic>
#include <latch>

#include "base/cores.hpp"
#include "runtime/core/scripted.hpp"
#include "yoke/runtime.hpp"

// Declared here, since clang-tidy has no <omp.h>.
extern "C" int omp_get_num_places();

namespace yoke::test {
namespace {

int own_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  return CPU_COUNT(&cores);
}

TEST(UnderOmpProcBind, ThereIsAWorkerForEachCoreAndOnlyTheCallerIsBound) {
  const int cores = omp_get_num_places();
  ASSERT_EQ(own_cores(), 1);
  for (const CpuBackend backend : {CpuBackend::tbb, CpuBackend::threads}) {
    Runtime runtime({.cpu_backend = backend, .devices = Devices::none()});
    const unsigned threads = std::min<unsigned>(cores, detail::cgroup_quota("/").value_or(cores));
    ASSERT_EQ(runtime.threads(), threads);
    std::latch all_there(threads);
    std::atomic<unsigned> unbound{0};
    Scripted job{{.tasks = threads}, [&](const Claim&) {
                   unbound += own_cores() == cores ? 1 : 0;
                   all_there.arrive_and_wait();
                 }};
    runtime.run(job);
    EXPECT_EQ(unbound, cores == 1 ? 1 : threads - 1);
  }
  EXPECT_EQ(own_cores(), 1);
}

}  // namespace
}  // namespace yoke::test

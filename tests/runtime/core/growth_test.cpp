// Many runs, and many runtimes, must leave nothing behind.
#include <malloc.h>

#include <fstream>

#include "runtime/core/gpu_probes.hpp"
#include "support/placed.hpp"
#include "support/rig.hpp"
#include "yoke/histogram.hpp"
#include "yoke/pad.hpp"

namespace yoke::test {
namespace {

std::int64_t process_status(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  std::int64_t value = -1;
  status >> value;
  return value;
}

struct Footprint {
  explicit Footprint(Rig rig) : free_on_gpu(rig == Rig::gpu ? free_gpu_memory() : 0) {}

  std::int64_t threads = process_status("Threads:");
  /// CUDA's streams and events are on the heap too, at hundreds of bytes or more each.
  std::int64_t heap = static_cast<std::int64_t>(mallinfo2().uordblks);
  std::int64_t free_on_gpu;
};

void exercise(Runtime& runtime, unsigned runs) {
  std::vector<std::uint16_t> pageable(4000);
  for (unsigned run = 0; run < runs; ++run) {
    const RunOptions options{.policy = Policy::dynamic,
                             .launch = run % 2 == 0 ? Launch::resident : Launch::per_lease};
    histogram(runtime, pageable, {.range = Interval{0, 256}, .task_size = 100}, options);
    pad(runtime, pageable, {.rows = 100, .cols = 37, .pad = 3, .task_size = 100}, options);
  }
}

class Growth : public OnDevice {
 protected:
  /// A leak shows in every round. CUDA enlarges tables of its own in a few.
  template <class Round>
  void expect_no_growth(Round round) {
    round();
    std::int64_t least_heap = INT64_MAX;
    std::int64_t least_on_gpu = INT64_MAX;
    for (int each = 0; each < (GetParam() == Rig::gpu && !quick() ? 3 : 1); ++each) {
      const Footprint before(GetParam());
      round();
      const Footprint after(GetParam());
      EXPECT_GT(before.threads, 0);
      // A thread that has been joined may still be counted for a moment.
      EXPECT_LE(after.threads, before.threads + 4);
      least_heap = std::min(least_heap, after.heap - before.heap);
      least_on_gpu = std::min(least_on_gpu, before.free_on_gpu - after.free_on_gpu);
    }
    if (quick()) return;  // A sanitizer keeps records of its own.
    EXPECT_LT(least_heap, 32 << 10);
    EXPECT_LE(least_on_gpu, 0);
  }
};

TEST_P(Growth, NoneOverManyRuns) {
  Runtime steady(options_for(GetParam(), CpuBackend::threads));
  expect_no_growth([&] { exercise(steady, quick() ? 4 : 500); });
}

TEST_P(Growth, NoneOverManyRuntimes) {
  expect_no_growth([] {
    for (int each = 0; each < (quick() ? 2 : 30); ++each) {
      Runtime brief(options_for(GetParam(), CpuBackend::threads));
      exercise(brief, 2);
    }
  });
}

YOKE_ON_EACH_DEVICE(Growth);

}  // namespace
}  // namespace yoke::test

// A body that reaches outside what it declared.
#include "runtime/arrays/fixture.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;

std::string shift_fault(Runtime& runtime, std::array<int, 3> by, const RunOptions& run) {
  PingPong grids(runtime, 9, 8);
  try {
    checked_shift(runtime, {{4, 5}, {2, 3}}, read(grids.a).halo(1), write(grids.b), by, run);
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

TEST(CheckedTile, NamesTheArrayAndTheIndex) {
  Runtime runtime(options_for(Rig::emulated));
  for (const RunOptions& run : {on_cpu, on_gpu}) {
    EXPECT_EQ(shift_fault(runtime, {-1, 5, 0}, run), "none");
    EXPECT_THAT(
        shift_fault(runtime, {2, 0, 0}, run),
        HasSubstr("array 0 of its uses at (6, 2), but that call has only [3, 6) by [0, 8)"));
    EXPECT_THAT(shift_fault(runtime, {0, -3, 0}, run), HasSubstr("array 0 of its uses at (4, -1)"));
    EXPECT_EQ(shift_fault(runtime, {0, 0, 5}, run), "none");
    EXPECT_THAT(shift_fault(runtime, {0, 0, 6}, run), HasSubstr("array 1 of its uses at (4, 8)"));
  }
}

TEST(CheckedTile, AllowsAPeriodicHaloAndHoldsALoopToItsSecondHalo) {
  Runtime runtime(options_for(Rig::emulated));
  PingPong grids(runtime, 9, 8);
  const auto fault = [&](std::array<int, 3> by) -> std::string {
    try {
      checked_shift(runtime, {{0, 1}, {3, 4}}, read(grids.a).halo(1).periodic(), write(grids.b), by,
                    on_cpu, {.second_halo = 2});
    } catch (const Error& error) {
      return error.what();
    }
    return "none";
  };
  EXPECT_EQ(fault({-1, 2, 0}), "none");
  EXPECT_EQ(grids.b.host()[3], grids.from[8 * 8 + 5]);
  EXPECT_THAT(fault({-2, 0, 0}), HasSubstr("at (-2, 3), but that call has only [-1, 2) by [1, 6)"));
  EXPECT_THAT(fault({0, 3, 0}), HasSubstr("array 0 of its uses at (0, 6)"));
  EXPECT_THAT(fault({0, 0, 1}), HasSubstr("array 1 of its uses at (0, 4)"));
}

[[noreturn]] void reach_outside_on_a_gpu() {
  bool right = false;
  {
    Runtime runtime;
    dup2(STDERR_FILENO, STDOUT_FILENO);  // Where a kernel prints.
    right = shift_fault(runtime, {1, 0, 0}, on_gpu) == "none" &&
            shift_fault(runtime, {2, 0, 0}, on_gpu) != "none";
  }
  std::exit(right ? 0 : 1);  // NOLINT(concurrency-mt-unsafe): the runtime's threads have ended
}

TEST(GpuCheckedTileFault, NamesTheArrayAndTheIndex) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(reach_outside_on_a_gpu(), testing::ExitedWithCode(0), "array 0 of its uses at .6, 2");
}

#ifndef YOKE_CHECKED
TEST(UncheckedTile, FindsGarbageOnTheEmulatedGpuWhereAHaloIsMissing) {
  Runtime runtime(options_for(Rig::emulated));
  PingPong grids(runtime, 9, 8);
  grids.mix.run(runtime, grids.mix.inside(), read(grids.a), write(grids.b), on_gpu);
  grids.mix.plainly(grids.mix.inside(), grids.from, grids.to);
  EXPECT_FALSE(grids.right());
}
#endif

}  // namespace
}  // namespace yoke::test

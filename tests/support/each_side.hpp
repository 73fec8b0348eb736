// A fixture that runs each test on the CPU alone, on both sides, and on a GPU in several grids.
#pragma once

#include <string>
#include <vector>

#include "support/rig.hpp"

namespace yoke::test {

struct Sides {
  std::string name;
  Rig rig;
  RunOptions run;
};

inline std::vector<Sides> host_sides() {
  return {{"cpu", Rig::none, {.policy = Policy::cpu}},
          {"both_emulated", Rig::emulated, {.policy = Policy::dynamic}}};
}

/// Three warps are not a power of two, and a lone block takes every task in turn.
inline std::vector<Sides> gpu_sides() {
  return {{"both", Rig::gpu, {.policy = Policy::dynamic}},
          {"three_warps", Rig::gpu, {.policy = Policy::gpu, .blocks = 1, .block_threads = 96}},
          {"largest_block", Rig::gpu, {.policy = Policy::gpu, .block_threads = 1024}}};
}

class EachSide : public testing::TestWithParam<Sides> {
 protected:
  void SetUp() override {
    if (GetParam().rig == Rig::gpu) {
      YOKE_REQUIRE_GPU(runtime);
    }
  }

  Runtime runtime{options_for(GetParam().rig)};
  RunOptions run = GetParam().run;
};

inline std::string name_of_sides(const testing::TestParamInfo<Sides>& sides) {
  return sides.param.name;
}

}  // namespace yoke::test

/// Runs a suite that derives from EachSide as Host/SUITE and as Gpu/SUITE.
#define YOKE_ON_EACH_SIDE(suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(Host, suite, testing::ValuesIn(yoke::test::host_sides()), \
                           yoke::test::name_of_sides);                               \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, testing::ValuesIn(yoke::test::gpu_sides()),   \
                           yoke::test::name_of_sides)

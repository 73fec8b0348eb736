#include <gtest/gtest.h>

#include <algorithm>

#include "runtime/collective_kernel.hpp"
#include "support/rig.hpp"

namespace yoke::test {
namespace {

Affine composed_in_order(unsigned count, unsigned round) {
  Affine all = Affine::of(0, round);
  for (unsigned thread = 1; thread < count; ++thread) all = all.then(Affine::of(thread, round));
  return all;
}

TEST(GpuCollective, CallsInARowGiveEveryThreadTheOrderedResult) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  constexpr unsigned rounds = 50;
  for (const auto& [threads, lanes] : {std::pair{32U, 1U}, {96U, 5U}, {992U, 31U}, {1024U, 32U}}) {
    Buffer<Affine> results(runtime, std::size_t{rounds + 1} * threads);
    compose_in_a_block(threads, rounds, lanes, results);
    for (unsigned round = 0; round <= rounds; ++round) {
      const Affine expected = composed_in_order(round < rounds ? threads : lanes, round);
      const auto got = std::span(results).subspan(std::size_t{round} * threads, threads);
      EXPECT_EQ(std::ranges::count(got, expected), threads) << "round " << round;
    }
  }
}

}  // namespace
}  // namespace yoke::test

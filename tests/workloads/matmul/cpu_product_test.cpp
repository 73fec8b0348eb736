#include "matmul/cpu_product.hpp"

#include <gtest/gtest.h>

#include "support/rig.hpp"
#include "workloads/matmul/matrices.hpp"
#include "workloads/simd_targets.hpp"

namespace yoke::detail {
namespace {

// Where OpenBLAS is installed, only narrow products of floats take this path in a run.
void expect_right_past_panels_and_strips() {
  const auto expect_right = [](DType dtype, std::uint64_t n, std::uint64_t k) {
    const test::Matrices matrices(dtype, {.m = 43, .n = n, .k = k});
    blocked_product(
        {dtype, matrices.a.data, matrices.b.data, matrices.c.data, 43, n, k, {k, 1}, {n, 1}});
    EXPECT_TRUE(matrices.c_is_the_product()) << name(dtype) << ", n " << n << ", k " << k;
  };
  for (const DType dtype : {DType::i32, DType::f32, DType::f64}) {
    test::for_each_simd_target([&] {
      for (const std::uint64_t n : {1, 3, 8, 17, 37}) {
        for (const std::uint64_t k : {3, 517}) expect_right(dtype, n, k);
      }
    });
  }
}

TEST(BlockedProduct, IsRightPastItsPanelsAndStrips) { expect_right_past_panels_and_strips(); }

// A GPU host's CPU may have instruction sets that CI's lacks.
TEST(GpuHostBlockedProduct, IsRightPastItsPanelsAndStrips) {
  Runtime runtime(test::options_for(test::Rig::gpu));
  YOKE_REQUIRE_GPU(runtime);
  expect_right_past_panels_and_strips();
}

}  // namespace
}  // namespace yoke::detail

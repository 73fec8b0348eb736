#include "matmul/cpu_product.hpp"

#include <gtest/gtest.h>

#include "workloads/matmul/matrices.hpp"
#include "workloads/simd_targets.hpp"

namespace yoke::detail {
namespace {

// Where OpenBLAS is installed, no run takes floats down this path.
TEST(BlockedProduct, IsRightPastItsPanelsAndStrips) {
  for (const DType dtype : {DType::i32, DType::f32, DType::f64}) {
    test::for_each_simd_target([&] {
      const test::Matrices matrices(dtype, {.m = 11, .n = 37, .k = 517});
      blocked_product({dtype, matrices.a.data, matrices.b.data, matrices.c.data, 11, 37, 517});
      EXPECT_TRUE(matrices.c_is_the_product()) << name(dtype);
    });
  }
}

}  // namespace
}  // namespace yoke::detail

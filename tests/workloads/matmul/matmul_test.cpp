#include "yoke/matmul.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/each_side.hpp"
#include "support/placed.hpp"
#include "workloads/matmul/matrices.hpp"

namespace yoke {
namespace {

using test::Matrices;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::array matmul_dtypes{DType::i32, DType::f32, DType::f64};

class MatmulOn : public test::EachSide {
 protected:
  void expect_products(const MatmulOptions& shape) {
    for (const DType dtype : matmul_dtypes) {
      const Matrices matrices(dtype, shape);
      matmul(runtime, matrices.a, matrices.b, matrices.c, shape, run);
      EXPECT_TRUE(matrices.c_is_the_product())
          << name(dtype) << ", m " << shape.m << ", n " << shape.n << ", k " << shape.k;
    }
  }

  /// Whole numbers, whose product is the same in every order of adding.
  template <class T>
  void expect_an_exact_product() {
    const MatmulOptions shape{.m = 35, .n = 18, .k = 37, .task_size = 8};
    std::vector<T> a(shape.m * shape.k);
    std::vector<T> b(shape.k * shape.n);
    test::Random random(4);
    for (T& value : a) value = static_cast<T>(random.next() % 199) - 99;
    for (T& value : b) value = static_cast<T>(random.next() % 199) - 99;
    std::vector<T> expected(shape.m * shape.n);
    std::vector<T> c = expected;
    reference::matmul(a, b, expected, shape);
    matmul(runtime, a, b, c, shape, run);
    EXPECT_EQ(c, expected);
  }
};
YOKE_ON_EACH_SIDE(MatmulOn);

TEST_P(MatmulOn, AProductWorkedByHand) {
  const std::vector<double> a{1, 2, 3, 4, 5, 6};
  const std::vector<double> b{7, 8, 9, 10, 11, 12};
  std::vector<double> c(4);
  matmul(runtime, a, b, c, {.m = 2, .n = 2, .k = 3, .task_size = 1}, run);
  EXPECT_THAT(c, ElementsAre(58, 64, 139, 154));
}

TEST_P(MatmulOn, RandomValuesInOddShapes) {
  expect_products({.m = 1, .n = 1, .k = 1});
  expect_products({.m = 19, .n = 21, .k = 23, .task_size = 1});
  expect_products({.m = 131, .n = 67, .k = 33});
  expect_products({.m = 70, .n = 1, .k = 515, .task_size = 9});
  expect_products({.m = 1, .n = 130, .k = 259});
}

TEST_P(MatmulOn, ANarrowBLeavesOtherTasksRowsAlone) {
  for (const std::uint64_t n : {1, 2, 3, 5, 8, 9, 16, 17, 31, 32}) {
    for (const std::uint64_t k : {1, 3, 8, 13, 300})
      expect_products({.m = 75, .n = n, .k = k, .task_size = 19});
  }
  expect_products({.m = 1030, .n = 3, .k = 3});
  expect_products({.m = 7, .n = 1, .k = 9001});
}

TEST_P(MatmulOn, AnySizeMayBeZero) {
  expect_products({.m = 0, .n = 3, .k = 5});
  expect_products({.m = 3, .n = 0, .k = 5});
  expect_products({.m = 9, .n = 5, .k = 0, .task_size = 2});
}

TEST_P(MatmulOn, WholeNumbersWithAnOddInnerSizeAreExact) {
  expect_an_exact_product<std::int32_t>();
  expect_an_exact_product<float>();
  expect_an_exact_product<double>();
}

// TF32 would round A to 10 bits. The second shape is one that tensor cores can take.
TEST_P(MatmulOn, TimesTheIdentityKeepsEveryBit) {
  for (const MatmulOptions shape : {MatmulOptions{33, 17, 17}, MatmulOptions{128, 64, 64}}) {
    const Matrices matrices(DType::f32, shape);
    const std::span<float> identity = matrices.b.as<float>();
    for (std::size_t index = 0; index < identity.size(); ++index) {
      identity[index] = index % (shape.n + 1) == 0 ? 1 : 0;
    }
    matmul(runtime, matrices.a, matrices.b, matrices.c, shape, run);
    EXPECT_TRUE(std::ranges::equal(matrices.c.as<float>(), matrices.a.as<float>()));
  }
}

TEST_P(MatmulOn, IntegersWrap) {
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  const std::vector<std::int32_t> a{most, 1, 65'536, -3};
  const std::vector<std::int32_t> b{1, 65'536, 1, 5};
  std::vector<std::int32_t> c(4);
  matmul(runtime, a, b, c, {.m = 2, .n = 2, .k = 2}, run);
  EXPECT_THAT(c, ElementsAre(-most - 1, -65'531, 65'533, -15));
}

TEST_P(MatmulOn, AMatrixTimesItself) {
  const MatmulOptions shape{.m = 21, .n = 21, .k = 21, .task_size = 4};
  const Matrices matrices(DType::f64, shape);
  matmul(runtime, matrices.a, matrices.a, matrices.c, shape, run);
  EXPECT_EQ(reference::matmul_mismatch(matrices.a, matrices.a, matrices.c, shape), std::nullopt);
}

using MatmulInGpuMemory = test::OnDevice;
YOKE_ON_EACH_DEVICE(MatmulInGpuMemory);

TEST_P(MatmulInGpuMemory, AnyOfTheThreeMayBeThere) {
  for (const DType dtype : {DType::i32, DType::f32}) {
    for (unsigned there = 1; there < 8; ++there) {
      const Matrices host(dtype, {.m = 37, .n = 11, .k = 13, .task_size = 5});
      const auto place = [&](unsigned bit, View matrix) {
        return test::Placed(runtime, (there & bit) != 0 ? Memory::device : Memory::pageable,
                            matrix);
      };
      const test::Placed a = place(1, host.a);
      const test::Placed b = place(2, host.b);
      const test::Placed c = place(4, host.c);
      matmul(runtime, a.view(), b.view(), c.view(), host.shape);
      const test::Values product = c.read_back();
      EXPECT_EQ(reference::matmul_mismatch(host.a, host.b, product.view(), host.shape),
                std::nullopt)
          << name(dtype) << ", placement " << there;
    }
  }
}

TEST(MatmulArguments, EachMistakeIsNamed) {
  const Matrices good(DType::f32, {.m = 2, .n = 3, .k = 4});
  const auto making = [](View a, View b, MutableView c, MatmulOptions shape) {
    return [=] { const Matmul workload(a, b, c, shape); };
  };
  const auto says = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  const auto as = [](DType dtype, MutableView view) {
    return MutableView(view.data, view.size, dtype);
  };
  EXPECT_THAT(making(good.a, as(DType::i32, good.b), good.c, good.shape), says("B is i32"));
  EXPECT_THAT(
      making(as(DType::u8, good.a), as(DType::u8, good.b), as(DType::u8, good.c), good.shape),
      says("i32, f32 or f64"));
  EXPECT_THAT(making(good.a, good.b, good.c, {2, 2, 4}), says("B to be 4 by 2"));
  EXPECT_THAT(making(good.a, good.b, {good.b.data, 6, DType::f32}, good.shape), says("overlaps"));
  // 2^32 by 2^32 wraps to no elements at all.
  const MutableView none(nullptr, 0, DType::f32);
  EXPECT_THAT(making(none, none, none, {1ULL << 32, 1ULL << 32, 1ULL << 32}), says("A to be"));
}

TEST(MatmulMismatch, FindsTheFirstElementOutsideTheBound) {
  const std::vector<float> a{1, 1, 1, 1, 1, 1, 1, 1};
  const std::vector<float> b{1, 1, 1, 1};
  const auto mismatch = [&](const std::vector<float>& c) {
    return reference::matmul_mismatch(a, b, c, {.m = 2, .n = 1, .k = 4});
  };
  // The bound is 4 * 2^-24 * 4, which is two steps between floats at 4.
  const float step = std::nextafter(4.0F, 5.0F) - 4;
  EXPECT_EQ(mismatch({4, 4 + 2 * step}), std::nullopt);
  EXPECT_EQ(mismatch({4, 4 + 3 * step}), 1);
  EXPECT_EQ(mismatch({std::nanf(""), 4}), 0);
  EXPECT_EQ(mismatch({4, std::numeric_limits<float>::infinity()}), 1);
}

TEST(MatmulMismatch, ExpectsNanAndInfinityWhereTheyBelong) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  const auto allows = [](double a, double b, double c) {
    return !reference::matmul_mismatch(std::array{a}, std::array{b}, std::array{c}, {1, 1, 1});
  };
  EXPECT_TRUE(allows(inf, 0, std::nan("")));
  EXPECT_FALSE(allows(inf, 0, 0));
  EXPECT_TRUE(allows(inf, -1, -inf));
  EXPECT_FALSE(allows(inf, -1, inf));
  EXPECT_TRUE(allows(1e200, 1e200, inf));
  EXPECT_TRUE(allows(1e-200, 1e-200, 0));
}

}  // namespace
}  // namespace yoke

// The steps of the iterative examples, against plain loops.
#include <gtest/gtest.h>

#include <algorithm>

#include "examples/kmeans/kmeans.hpp"
#include "examples/spmv/spmv.hpp"
#include "support/random.hpp"
#include "support/rig.hpp"

namespace yoke::test {
namespace {

using IterativeSteps = OnDevice;

constexpr std::array policies{Policy::gpu, Policy::dynamic, Policy::cpu, Policy::static_split,
                              Policy::automatic};

void plain_step(std::span<const kmeans::Point> points, std::vector<kmeans::Point>& centres) {
  std::vector<std::array<double, kmeans::dimensions + 1>> sums(centres.size());
  for (const kmeans::Point& point : points) {
    const auto distance = [&](const kmeans::Point& centre) {
      return kmeans::squared_distance(point, centre);
    };
    auto& sum = sums[std::ranges::min_element(centres, {}, distance) - centres.begin()];
    for (unsigned d = 0; d < kmeans::dimensions; ++d) sum[d] += point[d];
    sum.back() += 1;
  }
  for (std::size_t at = 0; at < centres.size() * kmeans::dimensions; ++at) {
    const std::size_t k = at / kmeans::dimensions, d = at % kmeans::dimensions;
    centres[k][d] = static_cast<float>(sums[k][d] / sums[k].back());
  }
}

// Whole coordinates make the sums exact in any order.
TEST_P(IterativeSteps, KmeansMovesItsCentresAsAPlainLoopDoes) {
  Random random(1);
  Array<kmeans::Point> points(runtime, 7000);
  for (kmeans::Point& point : points.edit()) {
    for (float& coordinate : point) coordinate = static_cast<float>(random.between(0, 999));
  }
  std::vector<kmeans::Point> centres(points.host().begin(), points.host().begin() + 9);
  std::vector<kmeans::Point> expected = centres;
  for (const Policy policy : policies) {
    kmeans::step(runtime, points, centres, {.policy = policy});
    plain_step(points.host(), expected);
    ASSERT_TRUE(centres == expected) << name(policy);
  }
}

TEST_P(IterativeSteps, SpmvGivesThePlainProductAndItsLength) {
  constexpr int size = 9000;
  Random random(2);
  std::vector<int> starts{0}, columns;
  std::vector<float> values, expected(size, 1);
  for (int row = 0; row < size; ++row) {
    for (std::uint64_t left = random.between(0, 9); left != 0; --left) {
      columns.push_back(static_cast<int>(random.between(0, size - 1)));
      values.push_back(static_cast<float>(random.real()));
    }
    starts.push_back(static_cast<int>(columns.size()));
  }
  const spmv::Matrix matrix{Array<int>::borrow(runtime, starts),
                            Array<int>::borrow(runtime, columns),
                            Array<float>::borrow(runtime, values)};
  Array<float> x(runtime, size), y(runtime, size);
  std::ranges::fill(x.edit(), 1);
  for (const Policy policy : policies) {
    const double length = spmv::step(runtime, matrix, x, 0.5, y, {.policy = policy}).value;
    std::swap(x, y);
    const std::vector<float> before = std::exchange(expected, std::vector<float>(size));
    double squares = 0;
    for (int row = 0; row < size; ++row) {
      for (int at = starts[row]; at < starts[row + 1]; ++at)
        expected[row] += values[at] * before[columns[at]];
      expected[row] *= 0.5F;
      squares += double{expected[row]} * expected[row];
    }
    ASSERT_NEAR(length, std::sqrt(squares), 1e-12 * length) << name(policy);
  }
  EXPECT_TRUE(std::ranges::equal(x.host(), expected));
}

YOKE_ON_EACH_DEVICE(IterativeSteps);

}  // namespace
}  // namespace yoke::test

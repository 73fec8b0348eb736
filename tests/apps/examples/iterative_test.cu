// The steps of the iterative examples, against plain loops.
#include <gtest/gtest.h>

#include <algorithm>

#include "examples/kmeans/kmeans.hpp"
#include "examples/solvers/fdtd.hpp"
#include "examples/solvers/heat3d.hpp"
#include "examples/solvers/water.hpp"
#include "examples/spmv/spmv.hpp"
#include "runtime/arrays/fixture.hpp"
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

/// Room on the GPU for a small part of a solver's fields.
constexpr std::uint64_t small_budget = 20'000;

TEST_P(IterativeSteps, FdtdInAChainHasTheBitsOfPlainLoops) {
  constexpr std::uint64_t rows = 120, cols = 70;
  Runtime small(with_budget(options_for(GetParam()), small_budget));
  for (Runtime* on : {&runtime, &small}) {
    Array<float> e_x(*on, {rows, cols}), e_y(*on, {rows, cols}), h_z(*on, {rows, cols});
    std::vector<float> ex(rows * cols), ey = ex, hz = ex;
    for (const Policy policy : policies) {
      Chain chain(*on, {.policy = policy});
      for (int step = 0; step < 15; ++step) {
        fdtd::step(chain, e_x, e_y, h_z, static_cast<float>(step));
        for (std::uint64_t at = cols; at < rows * cols; ++at) {
          if (at % cols == 0) continue;
          ex[at] -= 0.5F * (hz[at] - hz[at - 1]);
          ey[at] -= 0.5F * (hz[at] - hz[at - cols]);
        }
        for (std::uint64_t at = 0; at + cols < rows * cols; ++at) {
          if (at % cols != cols - 1)
            hz[at] -= 0.7F * ((ex[at + 1] - ex[at]) + (ey[at + cols] - ey[at]));
        }
        hz[rows / 2 * cols + cols / 2] += static_cast<float>(step);
      }
      ASSERT_TRUE(std::ranges::equal(h_z.host(), hz)) << name(policy);
    }
  }
}

TEST_P(IterativeSteps, HeatInAChainHasTheBitsAndTheResidualsOfPlainLoops) {
  const std::uint64_t planes = quick() ? 12 : 60, side = 141, plane = side * side;
  Runtime small(with_budget(options_for(GetParam()), small_budget));
  for (Runtime* on : {&runtime, &small}) {
    Random random(3);
    std::vector<float> in(planes * plane);
    for (float& cell : in) cell = static_cast<float>(random.real());
    std::vector<float> out = in, first = in, second = in;
    auto a = Array<float>::borrow(*on, first, {planes, side, side});
    auto b = Array<float>::borrow(*on, second, {planes, side, side});
    for (const Policy policy : policies) {
      Chain chain(*on, {.policy = policy});
      std::vector<std::pair<Pending<float>, float>> residuals;
      for (int step = 0; step < 7; ++step, std::swap(in, out)) {
        float largest = 0;
        for (std::uint64_t at = plane; at + plane < in.size(); ++at) {
          if ((at + 1) % side < 2 || (at / side + 1) % side < 2) continue;
          const float around = (in[at - plane] + in[at + plane]) + (in[at - side] + in[at + side]) +
                               (in[at - 1] + in[at + 1]);
          const float change = 0.125F * (around - 6 * in[at]);
          out[at] = in[at] + change;
          largest = std::max(largest, std::abs(change));
        }
        residuals.emplace_back(heat3d::step(chain, a, b), largest);
      }
      for (const auto& [pending, largest] : residuals) EXPECT_EQ(pending.get(), largest);
      ASSERT_TRUE(std::ranges::equal(a.host(), in)) << name(policy);
    }
  }
}

TEST_P(IterativeSteps, WaterInAChainHasTheBitsOfPlainLoops) {
  constexpr std::uint64_t rows = 120, cols = 37, size = rows * cols;
  Runtime small(with_budget(options_for(GetParam()), small_budget));
  for (Runtime* on : {&runtime, &small}) {
    Random random(5);
    std::vector<float> h(size), u(size), v(size);
    for (float& cell : h) cell = static_cast<float>(random.real());
    Array<float> height = array_of(*on, h, {rows, cols}), across(*on, {rows, cols}),
                 down(*on, {rows, cols});
    const auto beside = [](std::uint64_t at, std::uint64_t by) {
      return at - at % cols + (at + by) % cols;
    };
    for (const Policy policy : policies) {
      Chain chain(*on, {.policy = policy});
      for (int step = 0; step < 15; ++step) {
        water::step(chain, height, across, down);
        for (std::uint64_t at = 0; at < size; ++at) {
          u[at] -= 0.4F * (h[at] - h[beside(at, cols - 1)]);
          v[at] -= 0.4F * (h[at] - h[(at + size - cols) % size]);
        }
        for (std::uint64_t at = 0; at < size; ++at)
          h[at] -= 0.6F * ((u[beside(at, 1)] - u[at]) + (v[(at + cols) % size] - v[at]));
      }
      ASSERT_TRUE(std::ranges::equal(height.host(), h)) << name(policy);
    }
  }
}

YOKE_ON_EACH_DEVICE(IterativeSteps);

}  // namespace
}  // namespace yoke::test

// The example programs that have loops, on smaller inputs. Each returns what it would print.
#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <yoke/algorithm.hpp>

#include "kmeans.hpp"
#include "spmv.hpp"

namespace {

std::string jacobi() {
  std::ostringstream printed;
  constexpr std::uint64_t rows = 224, cols = 224;
  yoke::Runtime runtime;
  runtime.gpus();  // Starts CUDA, which a job as short as this might do without.
  yoke::Array<float> a(runtime, {rows, cols}), b(runtime, {rows, cols});
  std::ranges::fill(a.edit().first(cols), 100.0F);
  std::ranges::fill(b.edit().first(cols), 100.0F);

  yoke::Report last;
  for (int step = 0; step < 200; ++step) {
    last = yoke::for_each(
        runtime, yoke::Grid{{1, rows - 1}, {1, cols - 1}},
        yoke::uses(yoke::read(a).halo(1), yoke::write(b)),
        [] YOKE_HD(std::uint64_t y, yoke::Range xs, yoke::Tile<const float> in,
                   yoke::Tile<float> out) {
          for (std::uint64_t x = xs.begin; x < xs.end; ++x) {
            out(y, x) = 0.25F * ((in(y, x - 1) + in(y, x + 1)) + (in(y - 1, x) + in(y + 1, x)));
          }
        });
    std::swap(a, b);
  }
  printed << a.host()[10 * cols + 20] << " degrees; the last step ran " << last.tasks.gpu
          << " tasks on the GPU and moved " << last.link.to_gpu + last.link.from_gpu << " bytes\n";
  return printed.str();
}

std::string clusters() {
  std::ostringstream printed;
  yoke::Runtime runtime;
  yoke::Array<kmeans::Point> points(runtime, 1 << 12);
  std::uint64_t index = 0;
  for (kmeans::Point& point : points.edit()) {
    point.fill(static_cast<float>(10 * (index % 4)) + (index / 4 % 2 == 0 ? 1.0F : -1.0F));
    ++index;
  }
  std::vector<kmeans::Point> centres(points.host().begin(), points.host().begin() + 4);
  for (int step = 0; step < 10; ++step) kmeans::step(runtime, points, centres);
  for (const kmeans::Point& centre : centres) printed << centre[0] << ' ';
  printed << '\n';
  return printed.str();
}

std::string eigenvalue() {
  std::ostringstream printed;
  constexpr int size = 1 << 12;
  yoke::Runtime runtime;
  spmv::Matrix matrix{{runtime, size + 1}, {runtime, 3 * size}, {runtime, 3 * size}};
  yoke::Array<float> x(runtime, size), y(runtime, size);
  const std::span starts = matrix.starts.edit(), columns = matrix.columns.edit();
  const std::span values = matrix.values.edit(), guess = x.edit();
  for (int at = 0; at < 3 * size; ++at) {
    columns[at] = static_cast<int>(std::uint64_t{2654435761} * at >> 7) & (size - 1);
    values[at] = static_cast<float>(1 + at % 3);
    starts[at / 3 + 1] = at + 1;
    guess[at / 3] = static_cast<float>(at % 7);
  }

  double length = 1;
  for (int step = 0; step < 30; ++step) {
    length = spmv::step(runtime, matrix, x, static_cast<float>(1 / length), y).value;
    std::swap(x, y);
  }
  printed.precision(4);
  printed << "the largest eigenvalue is " << length << '\n';
  return printed.str();
}

std::string series(bool emulated) {
  std::ostringstream printed;
  yoke::RuntimeOptions options;
  if (emulated) options.devices = yoke::Devices::emulated();
  yoke::Runtime runtime(options);
  yoke::Buffer<double> terms(runtime, 1 << 20);
  const yoke::Range all{0, terms.size()};
  double* x = terms.data();
  yoke::for_each(runtime, all, [=] YOKE_HD(std::uint64_t i) { x[i] = 1 / double(i + 1); });

  const auto square = [=] YOKE_HD(std::uint64_t i) { return x[i] * x[i]; };
  const auto [sum, report] = yoke::transform_reduce(runtime, all, 0.0, std::plus{}, square, {},
                                                    {.policy = yoke::Policy::dynamic});
  printed << "sum " << sum << ", CPU tasks " << report.tasks.cpu << ", GPU tasks "
          << report.tasks.gpu << '\n';
  return printed.str();
}

TEST(CompatD06e6e2Loops, Jacobi) { EXPECT_THAT(jacobi(), testing::StartsWith("31.446 degrees; ")); }

TEST(CompatD06e6e2Loops, Kmeans) { EXPECT_EQ(clusters(), "0 10 20 30 \n"); }

TEST(CompatD06e6e2Loops, Spmv) { EXPECT_EQ(eigenvalue(), "the largest eigenvalue is 6\n"); }

TEST(CompatD06e6e2Loops, Lambda) {
  EXPECT_THAT(series(false), testing::StartsWith("sum 1.64493, "));
  EXPECT_THAT(series(true), testing::ContainsRegex("^sum 1.64493, .* GPU tasks [1-9]"));
}

}  // namespace

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/bench.hpp"
#include "yoke/matmul.hpp"

namespace yoke::bench {
namespace {

std::vector<double> times_vector(const float* matrix, const std::vector<double>& vector) {
  std::vector<double> product(vector.size());
  for_each_index(vector.size(), 16, [&](std::uint64_t row) {
    product[row] =
        std::inner_product(vector.begin(), vector.end(), matrix + row * vector.size(), 0.0);
  });
  return product;
}

/// Checked as Freivalds does: C x must equal A (B x), which touches every element of C.
struct MatmulProblem final : Problem {
  MatmulProblem(Bench& bench, const Case& of)
      : size(static_cast<std::uint64_t>(std::sqrt(of.bytes / sizeof(float) / 3))),
        a(static_cast<float*>(bench.data(of).data), size * size),
        b(a.data() + a.size(), a.size()),
        c(b.data() + a.size(), a.size()),
        probe(a.data(), a.data() + size),
        expected(times_vector(a.data(), times_vector(b.data(), probe))) {}

  Choice run(Runtime& runtime, const RunOptions& run) override {
    return matmul(runtime, a, b, c, {.m = size, .n = size, .k = size}, run).decision.choice;
  }
  void prepare() override { std::ranges::fill(c, 0.0F); }
  bool check() override {
    return std::ranges::equal(times_vector(c.data(), probe), expected, [](double got, double want) {
      return std::abs(got - want) <= 1e-5 * want;
    });
  }

  std::uint64_t size;
  std::span<float> a, b, c;
  std::vector<double> probe;
  std::vector<double> expected;
};

}  // namespace

std::unique_ptr<Problem> matmul_problem(Bench& bench, const Case& of) {
  return std::make_unique<MatmulProblem>(bench, of);
}

void matmul_cases(Bench& bench) {
  const auto size = static_cast<std::uint64_t>(std::sqrt(bench.settings().bytes / 128));
  const Case of{"matmul", DType::f32, Memory::pinned, 3 * size * size * sizeof(float),
                std::to_string(size) + "^3"};
  if (!bench.wants(of)) return;
  MatmulProblem problem(bench, of);
  std::vector<Runner> runners = bench.policies(of, problem);
  const auto cublas = [&] {
    bench.gpu()->matmul(problem.a.data(), problem.b.data(), problem.c.data(),
                        static_cast<int>(size));
  };
  if (bench.gpu() != nullptr) runners.push_back(problem.peer("peer:copy+cublas", cublas));
  bench.run(of, runners);
}

}  // namespace yoke::bench

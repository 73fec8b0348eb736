#include <algorithm>
#include <cmath>
#include <cstring>

#include "bench/bench.hpp"
#include "yoke/matmul.hpp"

namespace yoke::bench {
namespace {

std::vector<double> times_vector(const float* matrix, const std::vector<double>& vector) {
  std::vector<double> product(vector.size());
  in_parallel(vector.size(), 16, [&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t row = begin; row < end; ++row) {
      double sum = 0;
      for (std::size_t col = 0; col < vector.size(); ++col)
        sum += matrix[row * vector.size() + col] * vector[col];
      product[row] = sum;
    }
  });
  return product;
}

}  // namespace

// Checked as Freivalds does: C x must equal A (B x), which touches every element of C.
void matmul_cases(Bench& bench) {
  const std::uint64_t size = std::min<std::uint64_t>(
      4096, static_cast<std::uint64_t>(std::sqrt(bench.settings().bytes / 128)));
  const std::uint64_t count = size * size;
  const Case of = make_case("matmul", DType::f32, Memory::pinned, 3 * count * sizeof(float),
                            std::to_string(size) + "^3");
  if (!bench.wants(of)) return;
  auto* const a = static_cast<float*>(bench.data(of, Pattern(DType::f32, Texture::uniform)).data);
  float* const b = a + count;
  float* const c = b + count;

  const std::vector<double> probe(a, a + size);
  const std::vector<double> expected = times_vector(a, times_vector(b, probe));
  const Job job{[&](Runtime& runtime, const RunOptions& run) {
                  matmul(runtime, std::span(a, count), std::span(b, count), std::span(c, count),
                         {.m = size, .n = size, .k = size}, run);
                },
                [&] { std::memset(c, 0, count * sizeof(float)); },
                [&] {
                  return std::ranges::equal(
                      times_vector(c, probe), expected,
                      [](double got, double want) { return std::abs(got - want) <= 1e-5 * want; });
                }};
  std::vector<Runner> runners = bench.policies(of, job);
  if (GpuPeers* gpu = bench.gpu()) {
    runners.push_back({"peer:copy+cublas",
                       [&, gpu] { gpu->matmul(a, b, c, static_cast<int>(size)); }, job.prepare,
                       job.check});
  }
  bench.run(of, runners);
}

}  // namespace yoke::bench

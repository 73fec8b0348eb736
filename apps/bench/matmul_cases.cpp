#include <algorithm>
#include <cmath>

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

/// Checked as Freivalds does: C x must equal A (B x), which touches every element of C.
struct Product {
  Product(Bench& bench, const Case& of)
      : size(static_cast<std::uint64_t>(std::sqrt(of.bytes / sizeof(float) / 3))),
        a(static_cast<float*>(bench.data(of, Pattern(DType::f32, Texture::uniform)).data),
          size * size),
        b(a.data() + a.size(), a.size()),
        c(b.data() + a.size(), a.size()),
        probe(a.data(), a.data() + size),
        expected(times_vector(a.data(), times_vector(b.data(), probe))) {}

  [[nodiscard]] bool is_right() const {
    return std::ranges::equal(times_vector(c.data(), probe), expected, [](double got, double want) {
      return std::abs(got - want) <= 1e-5 * want;
    });
  }

  std::uint64_t size;
  std::span<float> a, b, c;
  std::vector<double> probe;
  std::vector<double> expected;
};

Job multiplying_job(const std::shared_ptr<Product>& it) {
  return {[it](Runtime& runtime, const RunOptions& run) {
            matmul(runtime, it->a, it->b, it->c, {.m = it->size, .n = it->size, .k = it->size},
                   run);
          },
          [it] { std::ranges::fill(it->c, 0.0F); }, [it] { return it->is_right(); }};
}

}  // namespace

Job matmul_job(Bench& bench, const Case& of) {
  return multiplying_job(std::make_shared<Product>(bench, of));
}

void matmul_cases(Bench& bench) {
  const auto size = static_cast<std::uint64_t>(std::sqrt(bench.settings().bytes / 128));
  const Case of = make_case("matmul", DType::f32, Memory::pinned, 3 * size * size * sizeof(float),
                            std::to_string(size) + "^3");
  if (!bench.wants(of)) return;
  const auto it = std::make_shared<Product>(bench, of);
  const Job job = multiplying_job(it);
  std::vector<Runner> runners = bench.policies(of, job);
  if (GpuPeers* gpu = bench.gpu()) {
    runners.push_back({"peer:copy+cublas",
                       [&, gpu] {
                         gpu->matmul(it->a.data(), it->b.data(), it->c.data(),
                                     static_cast<int>(size));
                       },
                       job.prepare, job.check});
  }
  bench.run(of, runners);
}

}  // namespace yoke::bench

#pragma once

#include <cstdint>
#include <vector>

#include "support/random.hpp"
#include "yoke/matmul.hpp"

namespace yoke::test {

/// Random A and B, whose i32 products wrap, and a C full of NaN bits that a product must not read.
class Matrices {
  Random random_{3};
  std::vector<std::uint64_t> memory_;

 public:
  Matrices(DType dtype, const MatmulOptions& sizes)
      : memory_(sizes.m * sizes.k + sizes.k * sizes.n + sizes.m * sizes.n, ~std::uint64_t{0}),
        shape(sizes),
        a(memory_.data(), sizes.m * sizes.k, dtype),
        b(memory_.data() + a.size, sizes.k * sizes.n, dtype),
        c(memory_.data() + a.size + b.size, sizes.m * sizes.n, dtype) {
    randomize(a);
    randomize(b);
  }
  Matrices(const Matrices&) = delete;
  Matrices& operator=(const Matrices&) = delete;

  [[nodiscard]] bool c_is_the_product() const {
    return !reference::matmul_mismatch(a, b, c, shape);
  }

  MatmulOptions shape;
  MutableView a;
  MutableView b;
  MutableView c;

 private:
  void randomize(MutableView matrix) {
    if (matrix.dtype == DType::i32) {
      for (auto& value : matrix.as<std::int32_t>())
        value = static_cast<std::int32_t>(random_.next());
    } else if (matrix.dtype == DType::f32) {
      for (float& value : matrix.as<float>()) value = static_cast<float>(2 * random_.real() - 1);
    } else {
      for (double& value : matrix.as<double>()) value = 2 * random_.real() - 1;
    }
  }
};

}  // namespace yoke::test

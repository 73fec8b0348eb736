// A matrix product's operands, and the part of them that a claim or a lease works on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/matmul.hpp"

namespace yoke::detail {

/// c = a times b, all dense and row-major. `a` is `m` by `k`, and `b` is `k` by `n`.
struct Operands {
  DType dtype;
  const void* a;
  const void* b;
  void* c;
  std::uint64_t m;
  std::uint64_t n;
  std::uint64_t k;

  [[nodiscard]] std::size_t a_bytes() const { return m * k * size_of(dtype); }
  [[nodiscard]] std::size_t c_bytes() const { return m * n * size_of(dtype); }
};

struct Product {
  View a;
  View b;
  MutableView c;
  MatmulOptions shape;  ///< Its task size is never 0.

  [[nodiscard]] Operands operands_of(Range tasks) const;
};

/// Throws InvalidArgument unless the three fit `shape` and each other.
void check_operands(View a, View b, View c, const MatmulOptions& shape);

}  // namespace yoke::detail

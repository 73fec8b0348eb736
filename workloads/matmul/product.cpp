#include "matmul/product.hpp"

#include <string>

#include "view_checks.hpp"

namespace yoke::detail {
namespace {

void check_matrix(const std::string& label, View matrix, std::uint64_t rows, std::uint64_t cols) {
  require_aligned(matrix, label);
  std::uint64_t size = 0;
  if (!__builtin_mul_overflow(rows, cols, &size) && size == matrix.size) return;
  throw InvalidArgument("matmul needs " + label + " to be " + std::to_string(rows) + " by " +
                        std::to_string(cols) + ", but it has " + std::to_string(matrix.size) +
                        " elements");
}

}  // namespace

void check_operands(View a, View b, View c, const MatmulOptions& shape) {
  const auto type_of = [](View matrix) { return std::string(name(matrix.dtype)); };
  if (a.dtype != b.dtype || a.dtype != c.dtype) {
    throw InvalidArgument("matmul needs matrices of one type, but A is " + type_of(a) + ", B is " +
                          type_of(b) + " and C is " + type_of(c));
  }
  if (a.dtype != DType::i32 && !is_float(a.dtype)) {
    throw InvalidArgument("matmul takes i32, f32 or f64, but the matrices are " + type_of(a));
  }
  check_matrix("A", a, shape.m, shape.k);
  check_matrix("B", b, shape.k, shape.n);
  check_matrix("C", c, shape.m, shape.n);
  if (overlap(c.bytes(), a.bytes()) || overlap(c.bytes(), b.bytes())) {
    throw InvalidArgument("matmul needs C to lie apart from A and B, but it overlaps one of them");
  }
}

}  // namespace yoke::detail

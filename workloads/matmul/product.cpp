#include "matmul/product.hpp"

#include <string>

#include "view_checks.hpp"

namespace yoke::detail {
namespace {

void check_matrix(const std::string& label, View matrix, std::uint64_t rows, std::uint64_t cols,
                  MatrixSteps steps) {
  require_aligned(matrix, label);
  __extension__ using Wide = unsigned __int128;
  const Wide last = Wide{rows - 1} * steps.row + Wide{cols - 1} * steps.column;
  if (matrix.size == (rows == 0 || cols == 0 ? 0 : last + 1)) return;
  throw InvalidArgument("matmul needs " + label + " to be " + std::to_string(rows) + " by " +
                        std::to_string(cols) + ", but it has " + std::to_string(matrix.size) +
                        " elements");
}

}  // namespace

void check_operands(View a, View b, View c, const MatmulOptions& shape) {
  check_operands(a, {shape.k, 1}, b, {shape.n, 1}, c, shape);
}

void check_operands(const Strided& a, MatrixSteps a_steps, View b, MatrixSteps b_steps, View c,
                    const MatmulOptions& shape, Encoding encoding) {
  const auto type_of = [](View matrix) { return std::string(name(matrix.dtype)); };
  if (a.dtype != b.dtype || a.dtype != c.dtype) {
    throw InvalidArgument("matmul needs matrices of one type, but A is " + type_of(a) + ", B is " +
                          type_of(b) + " and C is " + type_of(c));
  }
  const bool are_halves = encoding == Encoding::f16 && a.dtype == DType::u16 && c.on_device;
  if (!are_halves && a.dtype != DType::i32 && !is_float(a.dtype)) {
    throw InvalidArgument("matmul takes i32, f32 or f64, but the matrices are " + type_of(a));
  }
  check_matrix("A", a, shape.m, shape.k, a_steps);
  check_matrix("B", b, shape.k, shape.n, b_steps);
  check_matrix("C", c, shape.m, shape.n, {shape.n, 1});
  if (overlap(c.bytes(), a.memory()) || overlap(c.bytes(), b.bytes())) {
    throw InvalidArgument("matmul needs C to lie apart from A and B, but it overlaps one of them");
  }
}

}  // namespace yoke::detail

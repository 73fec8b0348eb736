// A matrix product's operands, and the part of them that a claim or a lease works on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/matmul.hpp"

namespace yoke::detail {

/// A factor as BLAS takes it, in row-major order.
struct BlasFactor {
  BlasFactor(MatrixSteps steps, std::uint64_t columns)
      : is_transposed(steps.column != 1 || steps.row < columns),
        pitch(is_transposed ? steps.column : steps.row) {}

  bool is_transposed;
  std::uint64_t pitch;
};

/// c = a times b, of which `c` is dense and row-major. `a` is `m` by `k`, and `b` is `k` by `n`.
struct Operands {
  DType dtype;  ///< u16 stands for f16, which only a real GPU takes.
  const void* a;
  const void* b;
  void* c;
  std::uint64_t m;
  std::uint64_t n;
  std::uint64_t k;
  MatrixSteps a_steps;
  MatrixSteps b_steps;

  [[nodiscard]] std::size_t c_bytes() const { return m * n * size_of(dtype); }

  [[nodiscard]] Operands of_rows(Range rows) const {
    Operands part = *this;
    // Row 0 of a streamed A lies outside its buffer.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    part.a = reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(a) +
                                           rows.begin * a_steps.row * size_of(dtype));
    part.c = static_cast<std::byte*>(c) + rows.begin * n * size_of(dtype);
    part.m = rows.size();
    return part;
  }
};

struct Product {
  Strided a;
  View b;
  MutableView c;
  MatmulOptions shape;  ///< Its task size is never 0.
  MatrixSteps a_steps;
  MatrixSteps b_steps;

  /// `place` is the Claim or the Lease of these tasks.
  template <class Place>
  [[nodiscard]] Operands operands_of(Range tasks, const Place& place) const {
    const Operands all{.dtype = c.dtype,
                       .a = place.template data<const void>(0),
                       .b = place.template data<const void>(1),
                       .c = place.template data<void>(2),
                       .m = shape.m,
                       .n = shape.n,
                       .k = shape.k,
                       .a_steps = a_steps,
                       .b_steps = b_steps};
    return all.of_rows(items_of(tasks, shape.task_size, shape.m));
  }
};

/// Throws InvalidArgument unless the three fit `shape` and each other.
void check_operands(View a, View b, View c, const MatmulOptions& shape);
void check_operands(const Strided& a, MatrixSteps a_steps, View b, MatrixSteps b_steps, View c,
                    const MatmulOptions& shape, Encoding encoding = Encoding::plain);

}  // namespace yoke::detail

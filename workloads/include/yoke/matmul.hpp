// C = A times B, for row-major matrices of i32, f32 or f64. Integers wrap, as numpy's do.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "yoke/runtime.hpp"
#include "yoke/strided.hpp"

namespace yoke {

namespace detail {
struct Product;

/// In elements, from one row to the next and from one column to the next. One of them is 1, and the
/// other spans a whole row or column, as BLAS asks.
struct MatrixSteps {
  std::uint64_t row;
  std::uint64_t column;
};
}  // namespace detail

/// A is `m` by `k`, B is `k` by `n`, and C is `m` by `n`. Any of them may be 0.
struct MatmulOptions {
  std::uint64_t m = 0;
  std::uint64_t n = 0;
  std::uint64_t k = 0;
  std::uint64_t task_size = 0;  ///< Rows of C in a task; 0 suits it to the shape.
};

/// The workload behind matmul().
class Matmul {
 public:
  /// Throws InvalidArgument unless the three have one type and the sizes that `options` give, and
  /// `c` lies apart from the other two. Each may be in host or in GPU memory.
  Matmul(View a, View b, MutableView c, const MatmulOptions& options);
  /// For factors that are cut from wider matrices, or transposed. A view ends at its last element.
  /// An `a` in host memory that is not packed is read a few rows at a time, and has a packed one's
  /// steps. Under Encoding::f16 the three are u16s in GPU memory, and hold the bits of halves.
  Matmul(const Strided& a, detail::MatrixSteps a_steps, View b, detail::MatrixSteps b_steps,
         MutableView c, const MatmulOptions& options, Encoding encoding = Encoding::plain);

  [[nodiscard]] Plan plan() const;
  void cpu(const Claim& claim) const;
  LeaseBody gpu(GpuContext& gpu) const;

 private:
  std::shared_ptr<const detail::Product> product_;
};

/// The bits of a float product depend on which side computed each row. Every element is within
/// (1 + u)^k - 1, or about k*u, times the sum of |a||b| over its terms; u is 2^-24 or 2^-53.
Report matmul(Runtime& runtime, View a, View b, MutableView c, const MatmulOptions& options,
              const RunOptions& run = {});

/// By plain loops on one thread, in host memory.
namespace reference {
/// The product. Floats are summed in a wider type and rounded once.
void matmul(View a, View b, MutableView c, const MatmulOptions& options);
/// The index of the first element of `c` that is outside the error bound, if there is one.
std::optional<std::uint64_t> matmul_mismatch(View a, View b, View c, const MatmulOptions& options);
}  // namespace reference

}  // namespace yoke

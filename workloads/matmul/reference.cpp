#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "matmul/product.hpp"

namespace yoke::reference {
namespace {

/// One element of C, summed in a wider type. For i32 the low 32 bits are the wrapped sum.
template <class T>
struct WideSum {
  using Wide =
      std::conditional_t<std::is_integral_v<T>, std::uint64_t,
                         std::conditional_t<std::is_same_v<T, float>, double, long double>>;

  Wide sum = 0;
  Wide magnitude = 0;  ///< Of the terms, for the error bound.

  void add(T a, T b) {
    const Wide term = static_cast<Wide>(a) * static_cast<Wide>(b);
    sum += term;
    if constexpr (std::is_floating_point_v<T>) magnitude += std::abs(term);
  }

  /// Whether some order of adding the `terms` in a T could give `value`.
  [[nodiscard]] bool allows(T value, std::uint64_t terms) const {
    if constexpr (std::is_integral_v<T>) {
      return value == static_cast<T>(sum);
    } else {
      using Limits = std::numeric_limits<T>;
      // Each term meets at most `terms` roundings, each off by at most half an epsilon; this sum's
      // own roundings count too.
      const auto count = static_cast<Wide>(terms);
      const Wide unit = (Limits::epsilon() + 2 * std::numeric_limits<Wide>::epsilon()) / 2;
      const Wide growth = std::expm1(count * std::log1p(unit));
      const Wide bound = growth * magnitude + (1 + growth) * count * Limits::denorm_min();
      if (std::isnan(sum)) return std::isnan(value);
      if (std::isinf(sum) && !std::isnan(value)) return value == sum;
      // An overflow on the way may come in one order and not in another.
      if (!std::isfinite(value)) return magnitude + bound > Limits::max();
      return std::abs(value - sum) <= bound;
    }
  }
};

/// Calls `visit(index, WideSum<T>)` for each element of C in turn, until it returns false.
template <class T, class Visit>
void visit_product(View a, View b, const MatmulOptions& shape, Visit visit) {
  const std::span<const T> left = a.as<T>();
  const std::span<const T> right = b.as<T>();
  if (shape.m == 0 || shape.n == 0) return;
  std::vector<WideSum<T>> sums(shape.n);
  for (std::uint64_t row = 0; row < shape.m; ++row) {
    std::ranges::fill(sums, WideSum<T>{});
    for (std::uint64_t term = 0; term < shape.k; ++term) {
      for (std::uint64_t col = 0; col < shape.n; ++col) {
        sums[col].add(left[row * shape.k + term], right[term * shape.n + col]);
      }
    }
    for (std::uint64_t col = 0; col < shape.n; ++col) {
      if (!visit(row * shape.n + col, sums[col])) return;
    }
  }
}

template <class Function>
void dispatch_matmul_type(DType dtype, Function function) {
  if (dtype == DType::i32) function(std::int32_t{});
  if (dtype == DType::f32) function(float{});
  if (dtype == DType::f64) function(double{});
}

}  // namespace

void matmul(View a, View b, MutableView c, const MatmulOptions& options) {
  detail::check_operands(a, b, c, options);
  dispatch_matmul_type(c.dtype, [&](auto zero) {
    using T = decltype(zero);
    const std::span<T> out = c.as<T>();
    visit_product<T>(a, b, options, [&](std::uint64_t index, const WideSum<T>& element) {
      out[index] = static_cast<T>(element.sum);
      return true;
    });
  });
}

std::optional<std::uint64_t> matmul_mismatch(View a, View b, View c, const MatmulOptions& options) {
  detail::check_operands(a, b, c, options);
  std::optional<std::uint64_t> mismatch;
  dispatch_matmul_type(c.dtype, [&](auto zero) {
    using T = decltype(zero);
    const std::span<const T> given = c.as<T>();
    visit_product<T>(a, b, options, [&](std::uint64_t index, const WideSum<T>& element) {
      if (!element.allows(given[index], options.k)) mismatch = index;
      return !mismatch;
    });
  });
  return mismatch;
}

}  // namespace yoke::reference

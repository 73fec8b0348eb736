// Shares no code with the workload, only the definition in docs/reduce.md.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "yoke/reduce.hpp"

namespace yoke::reference {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// NOLINTNEXTLINE(misc-no-recursion): it is at most 64 deep.
double tree_sum(std::span<const double> terms) {
  if (terms.size() <= 1) return terms.empty() ? 0 : terms.front();
  const std::size_t left = std::bit_ceil(terms.size()) / 2;
  return tree_sum(terms.first(left)) + tree_sum(terms.subspan(left));
}

template <std::floating_point T>
Scalar plain_sum(std::span<const T> values) {
  constexpr std::size_t leaf = 16384 / sizeof(T);
  constexpr std::size_t row = 512 / sizeof(T);
  std::vector<double> leaves;
  for (std::size_t first = 0; first < values.size(); first += leaf) {
    std::array<double, row> lanes{};
    const std::size_t end = std::min(first + leaf, values.size());
    for (std::size_t i = first; i < end; ++i) lanes[i % row] += values[i];
    leaves.push_back(tree_sum(lanes));
  }
  const double sum = tree_sum(leaves);
  return std::isnan(sum) ? not_a_number : sum;
}

template <std::integral T>
Scalar plain_sum(std::span<const T> values) {
  using Result = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  __extension__ __int128 sum = 0;
  for (const T value : values) sum += value;
  if (sum != static_cast<Result>(sum)) {
    throw InvalidArgument("the sum overflows " + std::string(name(dtype_of<Result>())));
  }
  return static_cast<Result>(sum);
}

template <class T>
Scalar plain_bound(std::span<const T> values, ReduceOp op) {
  if (values.empty()) throw InvalidArgument("an empty input has no " + std::string(name(op)));
  const auto below = [](T left, T right) {
    return left < right || (left == right && std::signbit(left) && !std::signbit(right));
  };
  T best = values.front();
  for (const T value : values) {
    if (std::isnan(value)) return not_a_number;
    if (op == ReduceOp::min ? below(value, best) : below(best, value)) best = value;
  }
  return best;
}

/// How far apart two sums of `values` can be, each made in double in any order.
template <class T>
double rounding_allowance(std::span<const T> values) {
  double magnitude = 0;
  for (const T value : values) magnitude += std::abs(static_cast<double>(value));
  return magnitude * (static_cast<double>(values.size()) * std::numeric_limits<double>::epsilon());
}

}  // namespace

Scalar reduce(View values, ReduceOp op) {
  return dispatch(values.dtype, [&]<class T>(T) {
    return op == ReduceOp::sum ? plain_sum(values.as<T>()) : plain_bound(values.as<T>(), op);
  });
}

bool is_reduction(Scalar result, View values, const ReduceOptions& options) {
  const Scalar expected = reduce(values, options.op);
  if (result.is_float() != expected.is_float()) return false;
  if (result.text() == expected.text()) return true;
  if (!expected.is_float() || options.op != ReduceOp::sum ||
      options.strategy == ReduceStrategy::shuffle) {
    return false;
  }
  const double error = std::abs(result.to<double>().value_or(not_a_number) -
                                expected.to<double>().value_or(not_a_number));
  return std::isfinite(error) &&
         error <= (values.dtype == DType::f32 ? rounding_allowance(values.as<float>())
                                              : rounding_allowance(values.as<double>()));
}

}  // namespace yoke::reference

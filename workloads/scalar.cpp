#include "yoke/scalar.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "yoke/detail/number.hpp"

namespace yoke {
namespace {

template <class To, class From>
std::optional<To> hold_as(From value) {
  if constexpr (std::is_floating_point_v<To>) {
    const auto rounded = static_cast<To>(value);
    if (std::isinf(rounded) && !std::isinf(static_cast<double>(value))) return std::nullopt;
    return rounded;
  } else if constexpr (std::is_integral_v<From>) {
    if (!std::in_range<To>(value)) return std::nullopt;
    return static_cast<To>(value);
  } else {
    // Both limits are powers of two or zero, so a double holds them exactly.
    const auto lowest = static_cast<double>(std::numeric_limits<To>::min());
    const double beyond = std::ldexp(1.0, std::numeric_limits<To>::digits);
    if (value != std::trunc(value) || value < lowest || value >= beyond) return std::nullopt;
    return static_cast<To>(value);
  }
}

}  // namespace

std::optional<Scalar> Scalar::parse(std::string_view text) {
  if (const auto value = detail::read_number<std::uint64_t>(text)) return *value;
  // "-0" goes on to be read as a float, which keeps its sign.
  if (const auto value = detail::read_number<std::int64_t>(text); value && *value != 0)
    return *value;
  const auto value = detail::read_number<double>(text);
  if (!value) return std::nullopt;
  Scalar scalar(*value);
  scalar.rounded_ = std::abs(*value) >= 0x1p53;
  return scalar;
}

Scalar Scalar::nearest(long double value) {
  if (value != std::trunc(value) || value < -0x1p63L || value >= 0x1p64L) {
    return static_cast<double>(value);
  }
  return value < 0 ? Scalar(static_cast<std::int64_t>(value)) : static_cast<std::uint64_t>(value);
}

long double Scalar::exact() const {
  return std::visit([](auto value) { return static_cast<long double>(value); }, value_);
}

bool Scalar::store(DType dtype, void* element) const {
  if (rounded_ && !yoke::is_float(dtype)) return false;
  return dispatch(dtype, [&](auto zero) {
    using T = decltype(zero);
    const std::optional<T> held = std::visit([](auto value) { return hold_as<T>(value); }, value_);
    if (held) std::memcpy(element, &*held, sizeof(T));
    return held.has_value();
  });
}

std::string Scalar::text() const {
  if (is_float() && std::isnan(std::get<double>(value_))) return "nan";
  std::array<char, 32> digits{};
  char* const end = std::visit(
      [&](auto value) { return std::to_chars(digits.begin(), digits.end(), value).ptr; }, value_);
  return {digits.data(), end};
}

}  // namespace yoke

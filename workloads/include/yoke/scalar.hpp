// One number of any element type, with no precision lost on the way.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "yoke/dtype.hpp"

namespace yoke {

static_assert(std::numeric_limits<long double>::digits >= 64,
              "a long double must hold every 64-bit integer");

class Scalar {
 public:
  Scalar() = default;
  template <Element T>
  Scalar(T value) : value_(static_cast<Widest<T>>(value)) {}  // NOLINT(*-explicit-*)

  /// Reads a decimal number, "nan" or "inf". A whole number keeps all 64 bits.
  static std::optional<Scalar> parse(std::string_view text);

  /// A whole number of up to 64 bits becomes an integer, and any other the nearest double.
  static Scalar nearest(long double value);

  /// The value in the one type that holds those of all the element types.
  [[nodiscard]] long double exact() const;

  /// The value as a T, if a T can hold it. A float type rounds; an integer type must be exact.
  template <Element T>
  [[nodiscard]] std::optional<T> to() const {
    T value{};
    return store(dtype_of<T>(), &value) ? std::optional(value) : std::nullopt;
  }

  /// The same, into the size_of(dtype) bytes at `element`. False leaves them as they were.
  [[nodiscard]] bool store(DType dtype, void* element) const;

  [[nodiscard]] bool is_float() const { return std::holds_alternative<double>(value_); }
  /// The shortest text that reads back as the same value.
  [[nodiscard]] std::string text() const;

 private:
  template <class T>
  using Widest =
      std::conditional_t<std::is_floating_point_v<T>, double,
                         std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

  std::variant<std::int64_t, std::uint64_t, double> value_;
  /// Read from text as a float too large to be exact, so it must not pass for an integer.
  bool rounded_ = false;
};

}  // namespace yoke

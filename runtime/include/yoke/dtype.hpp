// The ten element types, as values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "yoke/error.hpp"

namespace yoke {

enum class DType : std::uint8_t { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

inline constexpr std::array all_dtypes{DType::u8,  DType::i8,  DType::u16, DType::i16, DType::u32,
                                       DType::i32, DType::u64, DType::i64, DType::f32, DType::f64};

/// A C++ type that has a DType.
template <class T>
concept Element =
    std::is_arithmetic_v<T> && !std::is_same_v<std::remove_cv_t<T>, bool> && sizeof(T) <= 8;

/// Calls `function(T{})` with the C++ type that `dtype` names.
template <class Function>
constexpr decltype(auto) dispatch(DType dtype, Function&& function) {
  // clang-format off
  switch (dtype) {
    case DType::u8:  return function(std::uint8_t{});
    case DType::i8:  return function(std::int8_t{});
    case DType::u16: return function(std::uint16_t{});
    case DType::i16: return function(std::int16_t{});
    case DType::u32: return function(std::uint32_t{});
    case DType::i32: return function(std::int32_t{});
    case DType::u64: return function(std::uint64_t{});
    case DType::i64: return function(std::int64_t{});
    case DType::f32: return function(float{});
    case DType::f64: return function(double{});
  }
  // clang-format on
  throw InvalidArgument("not an element type");
}

constexpr std::size_t size_of(DType dtype) {
  return dispatch(dtype, [](auto zero) { return sizeof(zero); });
}

constexpr bool is_float(DType dtype) { return dtype == DType::f32 || dtype == DType::f64; }

constexpr bool is_signed(DType dtype) {
  return dispatch(dtype, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
}

template <Element T>
constexpr DType dtype_of() {
  for (const DType dtype : all_dtypes) {
    if (size_of(dtype) == sizeof(T) && is_float(dtype) == std::is_floating_point_v<T> &&
        is_signed(dtype) == std::is_signed_v<T>) {
      return dtype;
    }
  }
  throw InvalidArgument("not an element type");
}

/// "u8" to "f64".
constexpr std::string_view name(DType dtype) {
  constexpr std::array<std::string_view, all_dtypes.size()> names{
      "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64"};
  return names.at(static_cast<std::size_t>(dtype));
}

// For code that cares about an element's bits and size, but not its type.
namespace detail {

/// Calls `function(Word{})` with the unsigned integer type that is as wide as `dtype`.
template <class Function>
decltype(auto) dispatch_word(DType dtype, Function&& function) {
  // clang-format off
  switch (size_of(dtype)) {
    case 1:  return function(std::uint8_t{});
    case 2:  return function(std::uint16_t{});
    case 4:  return function(std::uint32_t{});
    default: return function(std::uint64_t{});
  }
  // clang-format on
}

/// An element is zero if none of these bits is set. They leave out a float's sign.
constexpr std::uint64_t nonzero_bits(DType dtype) {
  return ~std::uint64_t{0} >> (64 - 8 * size_of(dtype) + (is_float(dtype) ? 1 : 0));
}

}  // namespace detail
}  // namespace yoke

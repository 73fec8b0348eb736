// For workloads that care about an element's bits and size, but not its type.
#pragma once

#include <cstdint>

#include "yoke/dtype.hpp"

namespace yoke::detail {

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

}  // namespace yoke::detail

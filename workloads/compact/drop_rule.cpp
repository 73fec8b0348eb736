#include "compact/drop_rule.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <string>

namespace yoke::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "an element is a word's low bytes");

DropRule every_nan(DType dtype) {
  const std::uint64_t infinity =
      dtype == DType::f32 ? std::bit_cast<std::uint32_t>(std::numeric_limits<float>::infinity())
                          : std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
  const std::uint64_t magnitude = nonzero_bits(dtype);
  return {.mask = magnitude, .lowest = infinity + 1, .extra = magnitude - (infinity + 1)};
}

}  // namespace

DropRule drop_rule(DType dtype, const Scalar& drop) {
  std::uint64_t bits = 0;
  const bool held = drop.store(dtype, &bits);
  const bool zero = (bits & nonzero_bits(dtype)) == 0;
  const double value = drop.to<double>().value_or(0);
  // A tiny value that rounds to zero would drop the zeros, which nobody asked for.
  if (!held || (zero && value != 0)) {
    throw InvalidArgument("cannot drop " + drop.text() + ": no " + std::string(name(dtype)) +
                          " has that value");
  }
  if (std::isnan(value)) return every_nan(dtype);
  if (zero) return {.mask = nonzero_bits(dtype)};
  return {.mask = ~std::uint64_t{0}, .lowest = bits};
}

}  // namespace yoke::detail

#include "yoke/layout.hpp"

#include <algorithm>

#include "yoke/error.hpp"

namespace yoke {

std::uint64_t Layout::size() const { return bytes() / size_of(dtype); }

std::uint64_t Layout::bytes() const {
  // The axes of an empty array must not overflow either, because callers multiply some of them.
  auto product = static_cast<std::int64_t>(size_of(dtype));
  for (const std::uint64_t length : shape) {
    if (length != 0 && __builtin_mul_overflow(product, length, &product)) {
      throw InvalidArgument("the size of a " + text() + " array overflows 63 bits");
    }
  }
  return std::ranges::count(shape, 0) != 0 ? 0 : product;
}

std::string Layout::text() const {
  std::string axes;
  for (const std::uint64_t length : shape) {
    if (!axes.empty()) axes += 'x';
    axes += std::to_string(length);
  }
  return (axes.empty() ? "scalar" : axes) + " " + std::string(name(dtype));
}

}  // namespace yoke

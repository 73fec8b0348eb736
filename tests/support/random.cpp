#include "support/random.hpp"

#include <cstring>

namespace yoke::test {

Values::Values(View host) : Values(host.dtype, host.size) {
  if (host.size != 0) std::memcpy(words_.data(), host.data, host.bytes().size);
}

Values random_values(Random& random, DType dtype, std::uint64_t size) {
  Values values(dtype, size);
  dispatch(dtype, [&](auto zero) {
    using T = decltype(zero);
    for (T& value : values.view().as<T>()) {
      if constexpr (std::is_floating_point_v<T>) {
        value = static_cast<T>(random.real() * 2000 - 1000);
      } else {
        value = static_cast<T>(random.next());
      }
    }
  });
  return values;
}

Values values_with_zeros(Random& random, DType dtype, std::uint64_t size, double chance) {
  Values values = random_values(random, dtype, size);
  auto* const bytes = static_cast<char*>(values.view().data);
  const std::size_t width = size_of(dtype);
  for (std::uint64_t index = 0; index < size; ++index) {
    if (random.real() < chance) std::memset(bytes + index * width, 0, width);
  }
  return values;
}

}  // namespace yoke::test

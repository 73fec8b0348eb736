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

}  // namespace yoke::test

#include <cmath>
#include <string>

#include "compact/drop_rule.hpp"
#include "yoke/compact.hpp"

namespace yoke::reference {

std::uint64_t compact(View values, MutableView kept, const CompactOptions& options) {
  detail::drop_rule(values.dtype, options.drop);  // To refuse the same values as the workload.
  if (kept.size < values.size) {
    throw InvalidArgument("the output needs room for all " + std::to_string(values.size) +
                          " elements, but has " + std::to_string(kept.size));
  }
  return dispatch(values.dtype, [&](auto zero) {
    using T = decltype(zero);
    const T drop = options.drop.to<T>().value_or(zero);
    const std::span<T> out = kept.as<T>();
    std::uint64_t count = 0;
    for (const T value : values.as<T>()) {
      const bool dropped = value == drop || (std::isnan(value) && std::isnan(drop));
      if (!dropped) out[count++] = value;
    }
    return count;
  });
}

}  // namespace yoke::reference

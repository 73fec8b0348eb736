#include "commands/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "yoke/scalar.hpp"

namespace yoke::cli {

std::vector<std::size_t> named_axes(const std::vector<plugin::Arguments>& lists,
                                    std::ptrdiff_t count) {
  std::vector<std::size_t> axes;
  for (const plugin::Arguments& list : lists) {
    for (const plugin::Arguments& item : list.items("--axis")) {
      const std::optional<std::int64_t> axis =
          Scalar::parse(item.text("--axis")).value_or(0.5).to<std::int64_t>();
      if (!axis || *axis < -count || *axis >= count) {
        throw InvalidArgument(
            fmt::format("the input has {} ax{}s, so --axis takes {} to {}, not '{}'", count,
                        count == 1 ? 'i' : 'e', -count, count - 1, item.text("--axis")));
      }
      axes.push_back((*axis + count) % count);
      if (std::ranges::count(axes, axes.back()) > 1) {
        throw InvalidArgument(fmt::format("--axis names axis {} twice", axes.back()));
      }
    }
  }
  return axes;
}

}  // namespace yoke::cli

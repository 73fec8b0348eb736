#include "compose/loop_edges.hpp"

#include <spdlog/fmt/fmt.h>

namespace yoke::detail {

/// To the runtime, a periodic access is three plain ones: the rows and their halo as far as the
/// array goes, its last rows for the first indices, and its first rows for the last.
void Loop::declare_wraps() {
  const Range all = indices();
  for (Binding& binding : bindings_) {
    Access::Detail& access = plan_.uses[binding.use].detail;
    if (!access.periodic || !binding.own_rows || access.writes()) continue;
    access.periodic = false;
    const std::uint64_t count = access.shape[0], halo = access.halo;
    if (all.empty() || (halo <= all.begin && halo <= count - all.end)) continue;
    if (halo > count) {
      throw InvalidArgument(
          fmt::format("array {} of the loop's uses has {} rows, too few for a periodic halo of {}",
                      binding.use, count, halo));
    }
    binding.periodic = true;
    wraps_.push_back(binding.use);
    inner_ = intersect(inner_, {halo, count - halo});

    Access last(access), first(access);
    last.detail.row_map = [=](Range some) {
      return Range{count - (halo - std::min(halo, some.begin)), count};
    };
    first.detail.row_map = [=](Range some) {
      return Range{0, halo - std::min(halo, count - some.end)};
    };
    for (Access* end : {&last, &first}) {
      end->detail.halo = 0;
      end->detail.wrapped = true;
      plan_.uses.push_back(std::move(*end));
    }
  }
  if (wraps_.empty()) return;
  plan_.per_lease_only = true;  // The edges are put together between launches.
  const std::uint64_t most_indices = std::max(intersect(all, {0, inner_.begin}).size(),
                                              intersect(all, {inner_.end, all.end}).size());
  for (const std::size_t use : wraps_)
    edge_bytes_ += bytes_in_edge(plan_.uses[use].detail, most_indices);
}

}  // namespace yoke::detail

// Periodic halos. A body indexes from one origin, so near an end of an array it is given a small
// copy, the *edge*, in which the rows from the far end lie next to those from the near one.
#pragma once

#include "transfer/array_state.hpp"
#include "transfer/operand.hpp"
#include "yoke/detail/loop.hpp"

namespace yoke::detail {

/// The bytes that an access takes in the edge of so many indices.
inline std::uint64_t bytes_in_edge(const Access::Detail& access, std::uint64_t indices) {
  return round_up((indices + 2 * access.halo) * access.row_bytes(), gpu_alignment);
}

template <class Edge, class Copy, class Run>
void Loop::for_each_part(Range indices, void* const* origins, std::span<Binding> bindings,
                         Edge edge, Copy copy, Run run) const {
  narrow(bindings, indices);
  const auto gather = [&](Range part) {
    std::byte* next = edge();
    void* const* ends = origins + bindings.size();
    for (const std::size_t use : wraps_) {
      const Access::Detail& access = plan_.uses[use].detail;
      const std::uint64_t count = access.shape[0], halo = access.halo, size = access.row_bytes();
      const Range own = with_halo(part, halo, count);
      const std::uint64_t before = halo - (part.begin - own.begin);
      const std::uint64_t after = halo - (own.end - part.end);
      bindings[use].origin = displace(next, (halo - part.begin) * size);
      std::byte* to = std::exchange(next, next + bytes_in_edge(access, part.size()));
      for (const auto& [origin, rows] :
           {std::pair(ends[0], Range{count - before, count}), std::pair(origins[use], own),
            std::pair(ends[1], Range{0, after})}) {
        if (!rows.empty()) copy(to, displace(origin, rows.begin * size), rows.size() * size);
        to += rows.size() * size;
      }
      ends += 2;
    }
  };
  for (const Range zone : {Range{0, inner_.begin}, inner_, Range{inner_.end, indices.end}}) {
    const Range part = intersect(indices, zone);
    if (part.empty()) continue;
    for (Binding& binding : bindings) {
      if (!binding.is_workers_own) binding.origin = origins[binding.use];
    }
    if (zone != inner_) gather(part);
    run(part);
  }
}

}  // namespace yoke::detail

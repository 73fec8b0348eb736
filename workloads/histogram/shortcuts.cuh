// At the speed of GPU memory, there is no time to ask of each sample whether it lies below the
// range or above it. A shortcut counts a 16-byte vector whose samples all lie inside. It returns
// false, and counts nothing, if any thread of the warp has a sample that does not.
#pragma once

#include <cstdint>

#include "histogram/slot_map.hpp"

namespace yoke::detail {

struct NoShortcut {
  __device__ bool operator()(uint4 /*vector*/) const { return false; }
};

template <class Map>
__device__ NoShortcut shortcut_for(const Map& /*map*/, unsigned* /*counters*/) {
  return {};
}

__device__ inline auto shortcut_for(const CellMap<std::uint16_t>& map, unsigned* counters) {
  const auto twice = [](int half) { return static_cast<std::uint16_t>(half) * 0x10001U; };
  return [cells = counters + 1, shift = map.shift, span = twice(map.last - map.first),
          less_first = twice(-map.first_sample())](uint4 vector) {
    unsigned pairs[]{vector.x, vector.y, vector.z, vector.w};
    unsigned furthest = span;
    for (unsigned& pair : pairs) {
      pair = __vadd2(pair, less_first);
      furthest = __vmaxu2(furthest, pair);
    }
    if (__any_sync(__activemask(), furthest != span)) return false;
    for (const unsigned pair : pairs) {
      atomicAdd(&cells[(pair & 0xffff) >> shift], 1U);
      atomicAdd(&cells[pair >> (16 + shift)], 1U);
    }
    return true;
  };
}

/// For EdgeMethod::compute.
__device__ inline auto shortcut_for(const EdgeMap<float>& map, unsigned* counters) {
  return [&map, counters, end = map.inner_end()](uint4 vector) {
    float values[4];
    memcpy(values, &vector, sizeof(values));
    bool inside = true;
    for (const float value : values) inside &= value >= map.lo && value < end;
    if (__any_sync(__activemask(), !inside)) return false;
    for (const float value : values) atomicAdd(&counters[map.by_inner_edge(value)], 1U);
    return true;
  };
}

}  // namespace yoke::detail

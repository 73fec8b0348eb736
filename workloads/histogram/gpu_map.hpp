// A slot map in the form that a kernel takes.
#pragma once

#include <span>

#include "histogram/slot_map.hpp"
#include "yoke/gpu.hpp"

namespace yoke::detail {

/// Bytes have a slot for each value, so they need no comparison.
struct ByteMap {
  using Sample = std::uint8_t;
  std::uint32_t sign;
  YOKE_HD std::uint32_t operator()(Sample sample) const { return (sample ^ sign) + 1; }
};

inline ByteMap for_gpu(GpuContext& /*gpu*/, const CellMap<std::uint8_t>& map) { return {map.sign}; }

template <class Key>
CellMap<Key> for_gpu(GpuContext& /*gpu*/, const CellMap<Key>& map) {
  return map;
}

template <class T>
EdgeMap<T> for_gpu(GpuContext& gpu, EdgeMap<T> map) {
  if (map.method == EdgeMethod::compute) return map;
  map.edges = gpu.upload(std::span(map.edges, map.bins + 1)).data();
  return map;
}

}  // namespace yoke::detail

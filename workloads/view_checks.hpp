// What a workload checks of the memory that it is given.
#pragma once

#include <cstdint>
#include <string>

#include "yoke/view.hpp"

namespace yoke::detail {

/// A kernel faults on an element that is not aligned, and takes the CUDA context with it.
inline void require_aligned(View view, const std::string& label) {
  if (reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.dtype) == 0) return;
  throw InvalidArgument(label + " is not aligned for " + std::string(name(view.dtype)));
}

/// Whether tasks and grids should suit the speed of GPU memory.
inline bool may_be_on_gpu(View view) { return view.on_device || view.array != nullptr; }

inline bool overlap(Bytes one, Bytes other) {
  const auto first = reinterpret_cast<std::uintptr_t>(one.data);
  const auto second = reinterpret_cast<std::uintptr_t>(other.data);
  return one.size != 0 && other.size != 0 && first < second + other.size &&
         second < first + one.size;
}

}  // namespace yoke::detail

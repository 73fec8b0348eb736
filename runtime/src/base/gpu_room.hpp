#pragma once

#include <cstdint>

namespace yoke::detail {

/// The bytes that a run could have on a GPU, once idle Arrays had given way.
struct GpuRoom {
  std::uint64_t for_arrays = 0;  ///< Within the budget.
  std::uint64_t on_device = 0;
};

}  // namespace yoke::detail

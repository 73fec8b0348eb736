// How the built-in workloads size their tasks.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace yoke::detail {

/// The items in a task: `most`, or for a small job fewer, so that it still has some tasks for each
/// core or block. With under `least`, a task would not repay the handing over.
inline std::uint64_t spread_task_size(std::uint64_t items, bool on_gpu, std::uint64_t least,
                                      std::uint64_t most) {
  return std::min(std::max(std::bit_floor(items / (on_gpu ? 1024 : 32)), least), most);
}

}  // namespace yoke::detail

// A workload that only counts how often each of its tasks is run.
#pragma once

#include <atomic>

#include "yoke/workload.hpp"

namespace yoke::test {

struct TaskCounter {
  MutableView runs;  ///< A u32 for each task.

  [[nodiscard]] Plan plan() const {
    return {.name = "task_counter", .tasks = runs.size, .shared = {runs.bytes()}};
  }
  void cpu(const Claim& claim) const {
    for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task) {
      ++std::atomic_ref(static_cast<std::uint32_t*>(runs.data)[task]);
    }
  }
  Kernel gpu(GpuContext& gpu) const;
};

}  // namespace yoke::test

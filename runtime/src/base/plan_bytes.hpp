// Sizes that follow from a plan.
#pragma once

#include <algorithm>
#include <cstdint>

#include "yoke/workload.hpp"

namespace yoke::detail {

inline double real(std::uint64_t count) { return static_cast<double>(count); }

/// The bytes that a job works through.
inline std::uint64_t total_bytes(const Plan& plan) {
  if (plan.bytes != 0) return plan.bytes;
  return plan.input.size != 0 ? plan.input.size : plan.tasks * plan.task_bytes;
}

/// How many tasks make up `bytes`; at least one.
inline std::uint64_t tasks_in(std::uint64_t bytes, const Plan& plan) {
  return plan.task_bytes == 0 ? 1 : std::max<std::uint64_t>(1, bytes / plan.task_bytes);
}

}  // namespace yoke::detail

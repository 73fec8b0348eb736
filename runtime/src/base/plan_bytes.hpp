// Sizes that follow from a plan.
#pragma once

#include <algorithm>
#include <cstdint>

#include "yoke/workload.hpp"

namespace yoke::detail {

/// The bytes that a job works through.
inline std::uint64_t total_bytes(const Plan& plan) {
  if (plan.bytes != 0) return plan.bytes;
  return plan.input.size != 0 ? plan.input.size : plan.tasks * plan.task_bytes;
}

/// How many tasks make up `bytes`; at least one.
inline std::uint64_t tasks_in(std::uint64_t bytes, const Plan& plan) {
  return plan.task_bytes == 0 ? 1 : std::max<std::uint64_t>(1, bytes / plan.task_bytes);
}

/// The part of the plan's input that belongs to `tasks`. Its data is null if it is streamed.
inline Bytes input_of(const Plan& plan, Range tasks) {
  const Range part = items_of(tasks, plan.task_bytes, plan.input.size);
  const auto* const data = static_cast<const char*>(plan.input.data);
  return {data != nullptr ? data + part.begin : nullptr, part.size(), plan.input.on_device};
}

}  // namespace yoke::detail

// The rules for which runs exist. Runtime::supports and Runtime::run both go by these.
#pragma once

#include <algorithm>
#include <functional>
#include <string>

#include "yoke/workload.hpp"

namespace yoke::detail {

/// An alpha implies a static split. Everything below takes options that have been through this.
RunOptions with_implied_policy(RunOptions options);

/// Throws InvalidArgument if a value is malformed in itself.
void validate(const RuntimeOptions& options);
void validate(const Plan& plan, const RunOptions& options);

/// Whether `holds(bytes)` for any memory that the plan names.
template <class Holds>
bool any_memory(const Plan& plan, Holds holds) {
  return holds(plan.input) || std::ranges::any_of(plan.shared, holds) ||
         std::ranges::any_of(plan.uses,
                             [&](const Access& use) { return holds(use.detail.memory); });
}

/// Which sides a run cannot do without.
struct Needs {
  Needs(const AnyWorkload& job, const Plan& plan, const RunOptions& options);

  std::optional<unsigned> only_gpu;
  bool on_device;
  bool cpu;
  bool gpu;
};

/// Why the run cannot be made on a runtime with these options, even if its GPUs work; or nothing.
std::string obstacle(const AnyWorkload& job, const Plan& plan, const RunOptions& options,
                     const RuntimeOptions& runtime);

}  // namespace yoke::detail

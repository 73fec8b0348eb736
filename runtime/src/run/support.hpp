// The rules for which runs exist. Runtime::supports and Runtime::run both go by these.
#pragma once

#include <span>
#include <string>

#include "transfer/operand.hpp"

namespace yoke::detail {

/// An alpha implies a static split. Everything below takes options that have been through this.
RunOptions with_implied_policy(RunOptions options);

/// Throws InvalidArgument if a value is malformed in itself.
void validate(const RuntimeOptions& options);
Plan validated(Plan plan, const RunOptions& options);

/// Which sides a run cannot do without.
struct Needs {
  Needs(const AnyWorkload& job, std::span<const Operand> operands, const RunOptions& options);

  std::optional<unsigned> only_gpu;
  bool on_device;
  bool cpu;
  bool gpu;
};

/// Why the run cannot be made on a runtime with these options, even if its GPUs work; or nothing.
std::string obstacle(const AnyWorkload& job, const Plan& plan, std::span<const Operand> operands,
                     const RunOptions& options, const RuntimeOptions& runtime);

}  // namespace yoke::detail

// The conformance checks: one command under every policy, back end, launch, device and memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sdk/options/common_options.hpp"
#include "sdk/run/reply.hpp"

namespace yoke::cli {

inline constexpr const char* check_summary =
    "Compare a workload with its reference in every way that it can run";

/// The checks of one command on one device.
struct DeviceChecks {
  std::string command;
  std::string device;
  std::uint64_t passed = 0;
  std::uint64_t unsupported = 0;
  std::vector<std::string> failures{};
};

struct CheckLog {
  std::vector<DeviceChecks> checks{};
  /// What was not checked, and why.
  std::vector<std::string> notes{};
};

/// Adds to `log`. A --policy, --cpu-backend, --launch, --device or --memory narrows the checks.
/// Throws InvalidArgument if the command could not run at all.
void check_command(const plugin::Command& command, const plugin::Arguments& arguments,
                   const CommonOptions& options, CheckLog& log);

Reply check_reply(const CheckLog& log, bool json);

}  // namespace yoke::cli

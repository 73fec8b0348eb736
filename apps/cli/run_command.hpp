// Runs a built-in command or a plugin's: file, buffer, workload, runtime, report, output.
#pragma once

#include "cli/common_options.hpp"
#include "cli/reply.hpp"

namespace yoke::cli {

Reply run_command(const plugin::Command& command, const plugin::Arguments& arguments,
                  const CommonOptions& options);

/// Throws Cancelled once the user has pressed Ctrl-C.
void check_interrupt(const RunOptions& run);

}  // namespace yoke::cli

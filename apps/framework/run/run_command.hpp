// Runs a built-in command or a plugin's: file, buffer, workload, runtime, report, output.
#pragma once

#include "framework/options/common_options.hpp"
#include "framework/run/reply.hpp"
#include "io/write/result_file.hpp"

namespace yoke::cli {

Reply run_command(const plugin::Command& command, const plugin::Arguments& arguments,
                  CommonOptions options);

/// Waits for the GPUs where the run is sure to want them. Throws Unsupported if it needs one in
/// vain.
void start_gpus_if_wanted(Runtime& runtime, const CommonOptions& options);

void write_result(io::ResultFile& file, const plugin::Result& result);

/// Throws Cancelled once the user has pressed Ctrl-C.
void check_interrupt(const RunOptions& run);

}  // namespace yoke::cli

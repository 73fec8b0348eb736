// Runs a built-in command or a plugin's: file, buffer, workload, runtime, report, output.
#pragma once

#include <functional>
#include <optional>

#include "framework/data/prepared.hpp"
#include "framework/run/outcome.hpp"
#include "framework/run/reply.hpp"
#include "io/write/result_file.hpp"

namespace yoke::cli {

Reply run_command(const plugin::Command& command, const plugin::Arguments& arguments,
                  CommonOptions options);

/// Waits for the GPUs where the run is sure to want them. Throws Unsupported if it needs one in
/// vain.
void start_gpus_if_wanted(Runtime& runtime, const CommonOptions& options);

/// The report and the -o file of a command.
class Output {
 public:
  /// Throws InvalidArgument if the file cannot be written, so make one before the work starts.
  Output(const plugin::Arguments& arguments, const CommonOptions& options);

  /// Of the latest run. `reports` has one for each timed repetition.
  Outcome outcome(const std::string& command, Prepared& prepared,
                  std::vector<Report> reports) const;
  /// Replaces the file. `commit_others` replaces any other, once nothing else can be refused.
  Reply conclude(const Outcome& outcome, const std::function<void()>& commit_others);

 private:
  const CommonOptions& options_;
  bool stdout_is_taken_;
  std::optional<io::ResultFile> file_;
};

}  // namespace yoke::cli

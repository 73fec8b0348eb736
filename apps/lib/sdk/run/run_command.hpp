// Runs a built-in command or a plugin's: file, buffer, workload, runtime, report, output.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "charts/turns.hpp"
#include "io/write/result_file.hpp"
#include "sdk/data/prepared.hpp"
#include "sdk/run/outcome.hpp"
#include "sdk/run/reply.hpp"

namespace yoke::cli {

Reply run_command(const plugin::Command& command, const plugin::Arguments& arguments,
                  CommonOptions options);

/// Waits for the GPUs where the run is sure to want them. Throws Unsupported if it needs one in
/// vain.
void start_gpus_if_wanted(Runtime& runtime, const CommonOptions& options);

/// Writes the result's array to `file`, if there is one. It replaces that and the `others`, or
/// none.
void commit_result(std::optional<io::ResultFile>& file, const plugin::Result& result,
                   std::vector<io::OutputFile*> others);

/// The report and the output files of a command.
class Output {
 public:
  /// Throws InvalidArgument if a file cannot be written, so make one before the work starts.
  Output(const plugin::Command& command, const plugin::Arguments& arguments,
         const CommonOptions& options);

  /// Of the latest run.
  Outcome outcome(const std::string& command, Prepared& prepared,
                  charts::Timings<Report> timings) const;
  /// Replaces the files and the `others`, or none of them, and then prints the report.
  void conclude(const Outcome& outcome, std::vector<io::OutputFile*> others);

 private:
  const CommonOptions& options_;
  bool stdout_is_taken_;
  std::optional<io::ResultFile> file_;
  std::map<std::string, io::OutputFile> own_files_;  ///< By the option that names each.
};

}  // namespace yoke::cli

// The observers that the options ask for, and their files.
#pragma once

#include <memory>
#include <optional>
#include <sstream>
#include <vector>

#include "io/write/output_file.hpp"
#include "sdk/options/common_options.hpp"
#include "yoke/m5ops.hpp"
#include "yoke/stats.hpp"
#include "yoke/trace.hpp"

namespace yoke::cli {

/// Writes to `out` in the format that the name of a stats file asks for.
StatsSink sink_for(const std::string& path, std::ostream& out);

class Recorders {
 public:
  /// Throws InvalidArgument for a file that cannot be written, or --m5ops outside gem5.
  Recorders(const CommonOptions& options, Runtime& runtime);

  /// Makes one observed run, and passes the sync points in the order of --dump-at.
  Report run(const WorkloadRef& workload);
  /// The same for work that runs itself. It gets the observers, and cannot be taken in steps.
  Report record(const plugin::Call& call);
  [[nodiscard]] bool needs_steps() const { return dump_at_ != std::vector{SyncPoint::after_both}; }

  /// Ends the recording, and gives the files to commit.
  std::vector<io::OutputFile*> files();

 private:
  Report run_in_steps(const WorkloadRef& workload);

  Runtime& runtime_;
  RunOptions run_;
  std::vector<SyncPoint> dump_at_;
  std::optional<io::OutputFile> stats_file_;
  std::optional<io::OutputFile> trace_file_;
  std::ostringstream dumps_;
  std::optional<Stats> stats_;
  std::optional<Trace> trace_;
  std::optional<M5ops> m5ops_;
  std::unique_ptr<Observer> nvtx_;
};

}  // namespace yoke::cli

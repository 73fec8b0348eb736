#include "sdk/run/recorders.hpp"

namespace yoke::cli {

StatsSink sink_for(const std::string& path, std::ostream& out) {
  return path.ends_with(".jsonl") ? json_sink(out) : text_sink(out);
}

Recorders::Recorders(const CommonOptions& options, Runtime& runtime)
    : runtime_(runtime), run_(options.run), dump_at_(options.dump_at) {
  const HookPoints points{.dump_at = dump_at_};
  if (options.m5ops) run_.observers.push_back(&m5ops_.emplace(points));
  if (!options.stats.empty()) {
    stats_file_.emplace(options.stats);
    const StatsSink sink = sink_for(options.stats, dumps_);
    run_.observers.push_back(&stats_.emplace(StatsOptions{{sink}, points, runtime.logger()}));
  }
  if (!options.trace.empty()) {
    trace_file_.emplace(options.trace);
    run_.observers.push_back(&trace_.emplace());
  }
  if (options.nvtx) {
    nvtx_ = nvtx_observer();
    run_.observers.push_back(nvtx_.get());
  }
}

Report Recorders::run(const WorkloadRef& workload) {
  return record([&](const RunOptions& run) {
    return needs_steps() ? run_in_steps(workload) : runtime_.run(workload, run);
  });
}

Report Recorders::record(const plugin::Call& call) {
  Report report = call(run_);
  // Dumps are written after the run, so that the disk's speed is no part of its time.
  if (stats_file_) stats_file_->write(dumps_.view());
  dumps_.str({});
  return report;
}

Report Recorders::run_in_steps(const WorkloadRef& workload) {
  Run launched = runtime_.launch(workload, run_);
  for (const SyncPoint point : dump_at_) {
    if (point == SyncPoint::after_cpu_join) launched.wait_cpu();
    if (point == SyncPoint::after_gpu_sync) launched.wait_gpu();
  }
  return launched.finish();
}

std::vector<io::OutputFile*> Recorders::files() {
  std::vector<io::OutputFile*> files;
  if (trace_ && trace_file_) {
    io::OutputStream text(*trace_file_);
    trace_->write(text);
    files.push_back(&*trace_file_);
  }
  if (stats_file_) files.push_back(&*stats_file_);
  return files;
}

}  // namespace yoke::cli

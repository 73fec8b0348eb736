#include "observe/region_state.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "base/seconds.hpp"
#include "yoke/detail/text.hpp"

namespace yoke::detail {
namespace {

std::string_view placement_of(const StatsDump& dump) {
  return dump.sync_point ? name(*dump.sync_point) : "by hand";
}

}  // namespace

void RegionState::begin(const Region& region, std::uint64_t work_id) {
  name_ = region.workload;
  work_id_ = work_id;
  repetition_ = runs_by_name_[name_]++;
  tasks_ = region.tasks;
  growing_ = region.grows;
  emulated_ = region.emulated && region.gpu_lanes != 0;
  start_ = region.begin;
  passed_.reset();
  open_ = true;
}

bool RegionState::ended(const SideProgress& cpu, const SideProgress& gpu) const {
  // Neither side may be running with tasks still to come: before its first claim, or after a GPU
  // has failed.
  return synced() || (!growing_ && !cpu.running && !gpu.running && cpu.done + gpu.done == tasks_);
}

StatsDump RegionState::heading(std::optional<SyncPoint> point, const SideProgress& cpu,
                               const SideProgress& gpu) const {
  return {.workload = name_,
          .repetition = repetition_,
          .sync_point = point,
          .complete = ended(cpu, gpu),
          .emulated = emulated_};
}

void RegionState::rows(DumpBuilder& out, const StatsDump& heading, const SideProgress& cpu,
                       const SideProgress& gpu) const {
  const bool failed = work_id_ && !open_ && !passed(SyncPoint::after_both);
  out.row({"yoke.roi.work_id", "Work id of the latest run: " + (work_id_ ? name_ : "none yet")},
          work_id_ ? static_cast<double>(*work_id_) : no_value);
  out.row({"yoke.roi.repetition", "Earlier runs of that workload"}, repetition_);
  out.row(
      {"yoke.roi.sync_point", "Where this dump was made: " + std::string(placement_of(heading))},
      heading.sync_point ? static_cast<int>(*heading.sync_point) : -1);
  out.row({"yoke.roi.complete", "1 if no work was in flight"}, heading.complete);
  out.row({"yoke.roi.synced", "1 if both sides had been waited for and merged"}, synced());
  out.row({"yoke.roi.failed", "1 if the run ended with an error"}, failed);
  out.row({"yoke.roi.emulated", "1 if the GPUs were emulated by host threads"}, emulated_);
  out.row({"yoke.roi.tasks", "Tasks that the run has in all"}, tasks_);
  out.by_side({"yoke.roi.done", "Tasks finished since the run began"}, cpu.done, gpu.done);
  out.by_side({"yoke.roi.in_flight", "Tasks claimed and not finished"}, open_ ? cpu.in_flight : 0,
              open_ ? gpu.in_flight : 0);
  end_rows(out, ended(cpu, gpu), cpu, gpu);
}

void RegionState::end_rows(DumpBuilder& out, bool complete, const SideProgress& cpu,
                           const SideProgress& gpu) const {
  const double cpu_end = cpu.end ? in_seconds(*cpu.end - start_) : no_value;
  const double gpu_end = gpu.end ? in_seconds(*gpu.end - start_) : no_value;
  out.row({"yoke.roi.cpu_end", "From the run's start until the last worker left", "Second"},
          cpu_end);
  out.row({"yoke.roi.gpu_end", "From the run's start until the last GPU drained", "Second"},
          gpu_end);
  out.row({"yoke.roi.end_gap", "Between the ends of the two sides", "Second"},
          std::abs(gpu_end - cpu_end));
  const bool known = complete && (cpu.end || gpu.end);
  out.row({"yoke.roi.last_side", "The side that ended last: 0 for the CPU, 1 for the GPU"},
          known ? static_cast<double>(gpu.end > cpu.end) : no_value);
}

std::string RegionState::warning(const StatsDump& heading, const SideProgress& cpu,
                                 const SideProgress& gpu) const {
  if (synced()) return {};
  std::string missing;
  if (cpu.lanes != 0 && !passed(SyncPoint::after_cpu_join)) missing = "the CPU join (wait_cpu)";
  if (gpu.lanes != 0 && !passed(SyncPoint::after_gpu_sync)) {
    missing += missing.empty() ? "" : " and ";
    missing += "the GPU sync (wait_gpu)";
  }
  if (missing.empty()) missing = "the merge (finish)";
  const std::string outcome =
      heading.complete
          ? "no work was in flight this time, but nothing ensures that"
          : fmt::format("work was in flight, with {} of {} tasks finished (CPU {}, GPU {})",
                        cpu.done + gpu.done, tasks_, cpu.done, gpu.done);
  return fmt::format("the stats of {} were dumped {}, without {}: {}", one_line(name_),
                     placement_of(heading), missing, outcome);
}

}  // namespace yoke::detail

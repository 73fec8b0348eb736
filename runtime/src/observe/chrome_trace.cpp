// Writes a Trace in the Chrome trace event format.
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "yoke/detail/chrome_writer.hpp"
#include "yoke/trace.hpp"

namespace yoke {
namespace {

using Track = detail::ChromeWriter::Track;

// The viewer groups threads under processes, so the CPU and each GPU are a process.
constexpr Track runs_track{1, 1};
constexpr unsigned cpu_process = 2;
constexpr unsigned first_gpu_process = 3;

constexpr Track track_in(unsigned process, unsigned row) {
  constexpr std::uint64_t rows_in_process = 100'000;
  return {process, process * rows_in_process + row};
}

class LabellingWriter : public detail::ChromeWriter {
 public:
  using ChromeWriter::ChromeWriter;

  /// Only the first call for a track, or for its process, counts.
  void label(Track track, std::string_view process, std::string_view thread) {
    label_once(track, "process", process, track.process);
    label_once(track, "thread", thread, track.thread);
  }

 private:
  void label_once(Track track, const std::string& kind, std::string_view name, std::uint64_t id) {
    if (!labelled_.emplace(kind, id).second) return;
    metadata(track, kind + "_name", {{"name", name}});
    metadata(track, kind + "_sort_index", {{"sort_index", id}});
  }

  std::set<std::pair<std::string, std::uint64_t>> labelled_;
};

/// Viewers nest slices in the order given, so a claim must come before the waits inside it.
void sort_outer_first(std::vector<Activity>& activities) {
  std::ranges::sort(activities, [](const Activity& a, const Activity& b) {
    return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
  });
}

void write_activity(LabellingWriter& writer, Track track, std::string_view category,
                    std::string_view name, const Activity& activity) {
  writer.slice(track, category, name, activity.begin, activity.end,
               {{"side", yoke::name(activity.lane.side)},
                {"first_task", activity.tasks.begin},
                {"tasks", activity.tasks.size()},
                {"bytes", activity.bytes}});
}

void write_worker(LabellingWriter& writer, unsigned index,
                  const std::vector<Activity>& activities) {
  const Track track = track_in(cpu_process, index);
  writer.label(track, "CPU", fmt::format("worker {}", index));
  for (const Activity& activity : activities) {
    if (activity.kind == Activity::Kind::work) {
      write_activity(writer, track, "work", "claim", activity);
    } else if (activity.kind == Activity::Kind::wait) {
      write_activity(writer, track, "wait", "flag wait", activity);
    } else {
      write_activity(writer, track, "staging", "staging", activity);
    }
  }
}

/// Slices on one track must nest, and a GPU's only overlap, so each goes on the first free row.
class GpuRows {
 public:
  GpuRows(LabellingWriter& writer, const TracedRun& run, unsigned gpu, const char* kind,
          unsigned first_row)
      : writer_(writer), gpu_(gpu), kind_(kind), first_row_(first_row) {
    const auto report = std::ranges::find(run.report.gpus, gpu, &GpuReport::index);
    const std::string_view unreported_name = run.emulated ? "emulated" : "unused";
    title_ = fmt::format("GPU {} ({})", gpu,
                         report != run.report.gpus.end() ? report->name : unreported_name);
  }

  /// Slices come in the order of their beginnings.
  Track track_for(Clock::time_point begin, Clock::time_point end) {
    auto free = std::ranges::find_if(free_from_, [&](auto time) { return time <= begin; });
    if (free == free_from_.end()) free = free_from_.emplace(free);
    *free = end;
    const auto row = static_cast<unsigned>(free - free_from_.begin());
    const Track track = track_in(first_gpu_process + gpu_, first_row_ + row);
    writer_.label(track, title_, fmt::format("GPU {} {} {}", gpu_, kind_, row));
    return track;
  }

 private:
  LabellingWriter& writer_;
  unsigned gpu_;
  const char* kind_;
  unsigned first_row_;
  std::string title_;
  std::vector<Clock::time_point> free_from_;
};

void write_leases(LabellingWriter& writer, const TracedRun& run, unsigned gpu) {
  const bool failed = std::ranges::any_of(run.report.gpus, [&](const GpuReport& report) {
    return report.index == gpu && !report.failure.empty();
  });
  GpuRows rows(writer, run, gpu, "leases", 0);
  for (const Activity& lease : run.gpu_lanes[gpu]) {
    write_activity(writer, rows.track_for(lease.begin, lease.end), failed ? "dropped" : "work",
                   failed ? "dropped lease" : "lease", lease);
  }
}

/// Mapped bytes have no slice, since they cross during their lease.
void write_copies(LabellingWriter& writer, TracedRun& run) {
  std::ranges::sort(run.transfers, {}, &Transfer::begin);
  std::map<std::pair<unsigned, bool>, GpuRows> rows;
  for (const Transfer& copy : run.transfers) {
    if (copy.mapped) continue;
    const bool inward = copy.direction == Transfer::Direction::to_gpu;
    GpuRows& its_rows =
        rows.try_emplace({copy.gpu, inward}, writer, run, copy.gpu,
                         inward ? "copies in" : "copies out", inward ? 10'000 : 20'000)
            .first->second;
    writer.slice(its_rows.track_for(copy.begin, copy.end), "transfer",
                 inward ? "copy to GPU" : "copy from GPU", copy.begin, copy.end,
                 {{"link_bytes", copy.bytes}});
  }
}

void write_run(LabellingWriter& writer, TracedRun& run) {
  const Report& report = run.report;
  const bool failed = run.syncs.empty() || run.syncs.back().point != SyncPoint::after_both;
  writer.label(runs_track, "yoke", "runs");
  writer.slice(runs_track, "run", report.workload, run.begin, run.end,
               {{"device", report.device},
                {"policy", name(report.policy)},
                {"total_tasks", report.tasks.total},
                {"cpu_tasks", report.tasks.cpu},
                {"gpu_tasks", report.tasks.gpu},
                {"total_bytes", report.bytes},
                {"failed", failed},
                {"link_to_gpu", report.link.to_gpu},
                {"link_from_gpu", report.link.from_gpu}});
  for (const auto& [point, time] : run.syncs) writer.instant(runs_track, "sync", name(point), time);
  for (unsigned index = 0; index < run.cpu_lanes.size(); ++index) {
    sort_outer_first(run.cpu_lanes[index]);
    write_worker(writer, index, run.cpu_lanes[index]);
  }
  for (unsigned index = 0; index < run.gpu_lanes.size(); ++index) {
    sort_outer_first(run.gpu_lanes[index]);
    write_leases(writer, run, index);
  }
  write_copies(writer, run);
}

}  // namespace

void Trace::write(std::ostream& out) const {
  std::vector<TracedRun> ended = runs();
  LabellingWriter writer(out, ended.empty() ? Clock::time_point{} : ended.front().begin);
  for (TracedRun& run : ended) write_run(writer, run);
  writer.close();
}

}  // namespace yoke

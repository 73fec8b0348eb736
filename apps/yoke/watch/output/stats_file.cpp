#include "watch/output/stats_file.hpp"

#include <limits>
#include <sstream>

#include "sdk/run/recorders.hpp"

namespace yoke::watch {
namespace {

StatsDump as_dump(const Totals& totals, const std::string& location, bool blind) {
  const bool complete = totals.unfinished == 0 && !totals.cpu_unfinished;
  StatsDump dump{.complete = !blind && !totals.times_lost && complete,
                 .rows = detail::clock_rows(std::chrono::nanoseconds(totals.since_reset),
                                            std::chrono::nanoseconds(totals.since_start))};
  bool known = true;
  const auto row = [&](const std::string& name, const std::string& description, auto value,
                       const char* unit = "Count") {
    dump.rows.push_back(
        {{name, description, unit},
         known ? static_cast<double>(value) : std::numeric_limits<double>::quiet_NaN()});
  };
  const auto timed = [&](const std::string& name, const std::string& what, Totals::Timed value) {
    row(name + ".count", what + " that ended", value.count);
    row(name + ".time", "Their time, summed", seconds(value.time), "Second");
  };
  const Totals::Counts& counts = totals.counts;

  row("yoke.roi.work_id", "The latest work id, as of " + location, totals.work_id);
  row("yoke.work.begun", "Calls of work_begin", counts.work_begun);
  row("yoke.work.ended", "Calls of work_end", counts.work_items.count);
  row("yoke.work.time", "Length of the ended work items", seconds(counts.work_items.time),
      "Second");
  row("yoke.threads.begun", "Threads that the program started", counts.threads_begun);
  row("yoke.threads.ended", "Those that ended", counts.threads_ended);
  row("yoke.threads.running", "Those that have not ended", totals.threads_running);
  row("yoke.threads.time", "Their wall time, summed", seconds(counts.thread_time), "Second");
  known = totals.stack != 0;  // It is read at m5 operations.
  row("yoke.cpu.time", "CPU time of the processes with marks", seconds(counts.cpu_time), "Second");

  known = !blind && !totals.times_lost;
  row("yoke.roi.complete", "1 if no work was in flight", complete);
  row("yoke.roi.in_flight::gpu", "Pieces of GPU work sent and not ended", totals.unfinished);
  timed("yoke.kernels", "Kernels", counts.kernels);
  timed("yoke.graphs", "Graphs", counts.graphs);
  timed("yoke.copies", "Copies", counts.copies);
  timed("yoke.memsets", "Memsets", counts.memsets);
  timed("yoke.syncs", "Waits for a GPU", counts.syncs);
  row("yoke.link.to_gpu", "Bytes copied to a GPU", counts.bytes_to_gpu, "Byte");
  row("yoke.link.from_gpu", "Bytes copied from a GPU", counts.bytes_from_gpu, "Byte");
  known = !blind && totals.stack != 0 && totals.verdict != Verdict::unknown;
  row("yoke.roi.synced", "1 if all GPU work had been waited for", totals.verdict == Verdict::clean);
  return dump;
}

}  // namespace

StatsFile::StatsFile(const std::string& path)
    : file_(path),
      at_dumps_(Ledger::DumpAt::dumps, [this](const Totals& totals) { dumps_.push(totals); }),
      at_work_ends_(Ledger::DumpAt::work_ends, [this](const Totals& totals) {
        if (dumps_.empty()) work_ends_.push(totals);
      }) {}

void StatsFile::write(const Places& places, bool blind) {
  Spool<Totals>& chosen = dumps_.empty() ? work_ends_ : dumps_;
  if (chosen.empty()) chosen.push(at_dumps_.totals());
  std::ostringstream text;
  const StatsSink sink = cli::sink_for(file_.path(), text);
  chosen.for_each([&](const Totals& totals) {
    const std::string location =
        totals.stack != 0 ? places.of(totals.stack)[0].location() : "the program's end";
    sink(as_dump(totals, location, blind));
    file_.write(text.view());
    text.str({});
  });
  file_.commit();
}

}  // namespace yoke::watch

#include "yoke/stats.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/logger.h>

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/default_logger.hpp"
#include "base/seconds.hpp"
#include "observe/atomic_stats.hpp"
#include "observe/region_state.hpp"
#include "observe/rows.hpp"
#include "observe/run_counters.hpp"
#include "yoke/error.hpp"

namespace yoke {

struct Stats::State {
  struct Formula {
    StatInfo info;
    std::function<double(const StatsDump&)> compute;
  };

  std::vector<StatsSink> sinks;
  std::shared_ptr<spdlog::logger> logger;
  const Clock::time_point created = Clock::now();

  /// Held for a whole dump, so that the sinks get dumps one at a time and in order.
  std::mutex dumping;
  std::vector<StatRow> spare_rows;
  /// Guards all below, but for the hooks of `counters`. Never held around a sink or a formula, so
  /// a slow one cannot hold up a run.
  std::mutex mutex;
  detail::RunCounters counters;
  detail::RegionState region;
  std::set<std::string> names;
  std::vector<std::unique_ptr<detail::AtomicStat>> atomic_stats;
  std::vector<std::shared_ptr<const Formula>> formulas;
  /// The work items begun by hand, by their work id and thread id.
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, Clock::time_point> open_work;
  Clock::time_point run_work_begun;
  detail::AtomicScalar work_begun{{"yoke.work.begun", "Calls of work_begin"}};
  detail::AtomicScalar work_ended{{"yoke.work.ended", "Calls of work_end"}};
  detail::AtomicScalar work_time{{"yoke.work.time", "Length of the ended work items", "Second"}};

  /// Checks `info` for a new stat. The name is not taken until the stat is made.
  void admit(StatInfo& info) const {
    detail::check_stat_name(info.name);
    if (info.name.starts_with("yoke.") || names.contains(info.name)) {
      throw InvalidArgument("the stat name " + info.name + " is taken");
    }
    // The parsers of stats.txt skip a row that has no description.
    if (info.description.empty()) info.description = info.name;
  }

  template <class Kind, class... Shape>
  Kind& define(StatInfo info, Shape... shape) {
    const std::scoped_lock lock(mutex);
    admit(info);
    auto stat = std::make_unique<Kind>(info, std::move(shape)...);
    Kind& made = *stat;
    atomic_stats.push_back(std::move(stat));
    names.insert(std::move(info.name));
    return made;
  }

  void end_work(Clock::time_point begun) {
    work_ended.add(1);
    work_time.add(detail::in_seconds(Clock::now() - begun));
  }

  /// Everything that a reset clears.
  void counted_rows(detail::DumpBuilder& out, Clock::time_point now) {
    counters.read(out, now);
    for (detail::AtomicScalar* work : {&work_begun, &work_ended, &work_time}) work->read(out);
    for (const auto& stat : atomic_stats) stat->read(out);
  }

  void reset(std::optional<Clock::time_point> as_of) {
    const std::scoped_lock lock(mutex);
    counters.look();
    detail::DumpBuilder discarded(detail::DumpBuilder::Purpose::reset);
    counted_rows(discarded, as_of.value_or(Clock::now()));
  }

  void dump(std::optional<SyncPoint> point, bool then_reset) {
    const std::scoped_lock in_order(dumping);
    std::unique_lock lock(mutex);
    counters.look();
    const detail::SideProgress cpu = counters.progress(Side::cpu);
    const detail::SideProgress gpu = counters.progress(Side::gpu);
    const Clock::time_point now = Clock::now();
    StatsDump made = region.heading(point, cpu, gpu);
    std::string warning = region.warning(made, cpu, gpu);
    made.complete &= open_work.empty();
    // Warn only of a dump by hand. A run's own dump may well fall inside a longer work item.
    if (!open_work.empty() && !point && warning.empty()) {
      const auto [work_id, thread_id] = open_work.begin()->first;
      warning =
          fmt::format("the stats were dumped by hand, before work_end({}, {})", work_id, thread_id);
    }
    using Purpose = detail::DumpBuilder::Purpose;
    detail::DumpBuilder out(then_reset ? Purpose::dump_reset : Purpose::dump,
                            std::exchange(spare_rows, {}));
    for (const StatRow& row : detail::clock_rows(now - counters.reset_time(), now - created)) {
      out.row(row, row.value);
    }
    region.rows(out, made, cpu, gpu);
    counted_rows(out, now);
    const auto to_compute = formulas;
    lock.unlock();

    made.rows = std::move(out).rows();
    for (const auto& formula : to_compute) {
      const double value = formula->compute(made);
      made.rows.push_back({formula->info, value});
    }
    if (!warning.empty()) logger->log(spdlog::level::warn, spdlog::string_view_t(warning));
    for (const StatsSink& sink : sinks) sink(made);
    spare_rows = std::move(made.rows);
  }
};

Stats::Stats(StatsOptions options)
    : Hooks(std::move(options.points)), state_(std::make_unique<State>()) {
  for (const StatsSink& sink : options.sinks) {
    if (!sink) throw InvalidArgument("a stats sink is empty");
  }
  for (const StatRow& row : detail::clock_rows({}, {})) state_->names.insert(row.name);
  state_->sinks = std::move(options.sinks);
  state_->logger = options.logger ? std::move(options.logger) : detail::default_logger();
}

Stats::~Stats() = default;

ScalarStat& Stats::scalar(StatInfo info) {
  return state_->define<detail::AtomicScalar>(std::move(info));
}

VectorStat& Stats::vector(StatInfo info, std::vector<std::string> labels) {
  return state_->define<detail::AtomicVector>(std::move(info), std::move(labels));
}

DistributionStat& Stats::distribution(StatInfo info, Buckets buckets) {
  return state_->define<detail::AtomicDistribution>(std::move(info), buckets);
}

void Stats::formula(StatInfo info, std::function<double(const StatsDump&)> compute) {
  const std::scoped_lock lock(state_->mutex);
  state_->admit(info);
  if (!compute) throw InvalidArgument("the formula " + info.name + " is empty");
  state_->formulas.push_back(
      std::make_shared<const State::Formula>(State::Formula{info, std::move(compute)}));
  state_->names.insert(std::move(info.name));
}

void Stats::work_begin(std::uint64_t work_id, std::uint64_t thread_id) {
  const std::scoped_lock lock(state_->mutex);
  state_->open_work.emplace(std::pair(work_id, thread_id), Clock::now());
  state_->work_begun.add(1);
}

void Stats::work_end(std::uint64_t work_id, std::uint64_t thread_id) {
  const std::scoped_lock lock(state_->mutex);
  const auto item = state_->open_work.find({work_id, thread_id});
  if (item == state_->open_work.end()) {
    throw InvalidArgument("work_end(" + std::to_string(work_id) + ", " + std::to_string(thread_id) +
                          ") has no work_begin");
  }
  state_->end_work(item->second);
  state_->open_work.erase(item);
}

void Stats::work_begin_for(std::uint64_t /*run*/) {
  const std::scoped_lock lock(state_->mutex);
  state_->run_work_begun = Clock::now();
  state_->work_begun.add(1);
}

void Stats::work_end_for(std::uint64_t /*run*/) {
  const std::scoped_lock lock(state_->mutex);
  state_->end_work(state_->run_work_begun);
}

void Stats::reset() { state_->reset(std::nullopt); }
void Stats::dump() { state_->dump(std::nullopt, false); }
void Stats::dump_reset() { state_->dump(std::nullopt, true); }
void Stats::reset_for(const Region& region) { state_->reset(region.begin); }
void Stats::dump_for(SyncPoint point) { state_->dump(point, false); }

void Stats::on_claim(Lane lane, Range tasks) { state_->counters.claimed(lane, tasks); }
void Stats::on_activity(const Activity& activity) { state_->counters.record(activity); }
void Stats::on_transfer(const Transfer& transfer) { state_->counters.transferred(transfer); }
void Stats::on_cpu_end() { state_->counters.cpu_ended(); }
void Stats::on_gpu_end(const GpuReport& gpu) { state_->counters.gpu_ended(gpu); }

void Stats::on_growth(std::uint64_t tasks, bool last) {
  const std::scoped_lock lock(state_->mutex);
  state_->region.grow(tasks, last);
}

void Stats::region_begins(const Region& region, std::uint64_t work_id) {
  const std::scoped_lock lock(state_->mutex);
  state_->counters.begin(region);
  state_->region.begin(region, work_id);
}

void Stats::region_passes(SyncPoint point) {
  const std::scoped_lock lock(state_->mutex);
  state_->region.pass(point);
}

void Stats::region_ends() {
  const std::scoped_lock lock(state_->mutex);
  state_->region.end();
}

}  // namespace yoke

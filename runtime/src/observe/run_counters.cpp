#include "observe/run_counters.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/backoff.hpp"
#include "base/seconds.hpp"
#include "observe/atomic_stats.hpp"
#include "observe/interval_union.hpp"

namespace yoke::detail {
namespace {

/// In microseconds. Finer buckets would add rows to every dump; the mean and the extremes are
/// exact.
constexpr Buckets lease_latency_buckets{.first = 0, .width = 100, .count = 20};

/// Relaxed: a counter publishes nothing but itself. It is an add, and not a load and a store, so
/// that it cannot undo a reset made by another thread.
template <class T>
void count_up(std::atomic<T>& counter, T amount) {
  counter.fetch_add(amount, std::memory_order_relaxed);
}

/// Tasks and their bytes, which one thread adds to and another reads as a pair: a sequence lock.
class Finished {
 public:
  // Release, with the reader's acquires: whoever sees a new count also sees the version move, and
  // sees the claim and the times of the tasks.
  void add(std::uint64_t tasks, std::uint64_t bytes) {
    version_.fetch_add(1, std::memory_order_relaxed);
    tasks_.fetch_add(tasks, std::memory_order_release);
    bytes_.fetch_add(bytes, std::memory_order_release);
    version_.fetch_add(1, std::memory_order_release);
  }

  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> read() const {
    for (Backoff backoff;; backoff.wait()) {
      const unsigned version = version_.load(std::memory_order_acquire);
      const std::pair counts{tasks_.load(std::memory_order_acquire),
                             bytes_.load(std::memory_order_acquire)};
      if (version % 2 == 0 && version == version_.load(std::memory_order_relaxed)) return counts;
    }
  }

  void clear() { tasks_ = bytes_ = 0; }

 private:
  std::atomic<unsigned> version_{0};
  std::atomic<std::uint64_t> tasks_{0};
  std::atomic<std::uint64_t> bytes_{0};
};

}  // namespace

struct RunCounters::Totals {
  std::uint64_t tasks = 0;
  std::uint64_t claims = 0;
  std::uint64_t bytes = 0;
  std::uint64_t dropped = 0;
};

/// One lane's. Two cache lines apart, because processors fetch lines in pairs.
struct alignas(128) RunCounters::Counters {
  // Since the last reset.
  std::atomic<Clock::rep> busy{0};
  std::atomic<Clock::rep> waiting{0};
  std::atomic<Clock::rep> staging{0};
  std::atomic<double> kernel_seconds{0};
  std::atomic<double> block_wait_seconds{0};
  std::unique_ptr<AtomicDistribution> lease_latency;  ///< Only a GPU has one.

  // Since the run began.
  Finished finished;
  std::atomic<std::uint64_t> claims{0};
  std::atomic<std::uint64_t> claimed{0};
  std::atomic<Clock::time_point> gpu_end{};  ///< The clock's epoch until the GPU has drained.
  std::atomic<bool> failed{false};

  /// A snapshot of the counters above, taken by `look`. A dump reads only this, so its counts
  /// agree.
  struct Seen {
    Totals totals;
    std::uint64_t claimed = 0;
    Clock::time_point end;
    bool failed = false;
  } seen;
  Totals before_reset;  ///< The part of `seen` that a reset has cleared.
  Totals earlier_runs;  ///< Since the last reset.

  // Only `record` touches these, and its calls for one lane never overlap.
  IntervalUnion leases;
  Clock::duration inside_claim{};  ///< The waits of the open claim, which are not busy time.

  [[nodiscard]] Totals since_reset() const;
  void record_on_cpu(Activity::Kind kind, Clock::time_point begin, Clock::time_point end);
  void rows(Side side, const std::string& prefix, DumpBuilder& out, Clock::duration elapsed);
};

// The tasks of a GPU that failed are taken back, since the CPU runs them again.
RunCounters::Totals RunCounters::Counters::since_reset() const {
  Totals totals = earlier_runs;
  totals.claims += seen.totals.claims - before_reset.claims;
  (seen.failed ? totals.dropped : totals.tasks) += seen.totals.tasks - before_reset.tasks;
  if (!seen.failed) totals.bytes += seen.totals.bytes - before_reset.bytes;
  return totals;
}

void RunCounters::Counters::record_on_cpu(Activity::Kind kind, Clock::time_point begin,
                                          Clock::time_point end) {
  if (kind == Activity::Kind::staging) {
    count_up(staging, (end - begin).count());
  } else if (kind == Activity::Kind::wait) {
    count_up(waiting, (end - begin).count());
    inside_claim += end - begin;
  } else {
    // A reset during the claim moves `begin` past waits that were counted before it.
    const Clock::duration own = end - begin - std::exchange(inside_claim, {});
    count_up(busy, std::max(own, Clock::duration{}).count());
  }
}

void RunCounters::Counters::rows(Side side, const std::string& prefix, DumpBuilder& out,
                                 Clock::duration elapsed) {
  const auto time = [&](const char* name, const char* description, double seconds) {
    out.row(prefix, name, description, "Second", seconds);
  };
  const Clock::duration working(out.take(busy));
  const Clock::duration waited(out.take(waiting));
  const Clock::duration staged(out.take(staging));
  const double idle = std::max(in_seconds(elapsed - working - waited - staged), 0.0);
  if (side == Side::cpu) {
    time("busy", "Time running claims, less flag waits", in_seconds(working));
    time("flag_wait", "Time waiting on tile flags", in_seconds(waited));
    time("staging", "Time copying input for a GPU", in_seconds(staged));
    time("idle", "The rest of the time", idle);
    return;
  }
  time("busy", "Time with at least one lease in flight", in_seconds(working));
  time("idle", "The rest of the time", idle);
  time("flag_wait", "Time waiting on tile flags, summed over blocks", out.take(block_wait_seconds));
  time("kernel", "Time with a launch running, by events on its stream", out.take(kernel_seconds));
  out.row({prefix + "dropped", "Finished tasks lost when it failed"}, since_reset().dropped);
  if (lease_latency) lease_latency->read(out);
}

RunCounters::RunCounters() = default;
RunCounters::~RunCounters() = default;

RunCounters::Counters& RunCounters::of(Lane lane) const {
  return *(lane.side == Side::cpu ? cpu_ : gpu_).at(lane.index);
}

void RunCounters::claimed(Lane lane, Range tasks) {
  Counters& counters = of(lane);
  count_up(counters.claims, std::uint64_t{1});
  // Release: a dump that sees these tasks in flight also counts their claim.
  counters.claimed.fetch_add(tasks.size(), std::memory_order_release);
}

void RunCounters::record(const Activity& activity) {
  Counters& counters = of(activity.lane);
  const Clock::time_point begin = std::min(std::max(activity.begin, reset_time()), activity.end);
  if (activity.lane.side == Side::cpu) {
    counters.record_on_cpu(activity.kind, begin, activity.end);
  } else {
    count_up(counters.busy, counters.leases.add(begin, activity.end).count());
    counters.lease_latency->sample(in_seconds(activity.end - activity.begin) * 1e6);
  }
  if (activity.kind != Activity::Kind::work) return;
  counters.finished.add(activity.tasks.size(), activity.bytes);
}

void RunCounters::transferred(const Transfer& transfer) {
  count_up(transfer.direction == Transfer::Direction::to_gpu ? to_gpu_ : from_gpu_, transfer.bytes);
}

// Release, here and below: a dump that sees a side's end must see all that the side counted.
void RunCounters::cpu_ended() { cpu_end_.store(Clock::now(), std::memory_order_release); }

void RunCounters::gpu_ended(const GpuReport& gpu) {
  Counters& counters = of({Side::gpu, gpu.index});
  count_up(counters.kernel_seconds, gpu.kernel_seconds);
  count_up(counters.block_wait_seconds, gpu.flag_wait_seconds);
  counters.failed.store(!gpu.failure.empty(), std::memory_order_release);
  counters.gpu_end.store(Clock::now(), std::memory_order_release);
}

void RunCounters::begin(const Region& region) {
  look();
  while (cpu_.size() < region.cpu_lanes) cpu_.push_back(std::make_unique<Counters>());
  while (gpu_.size() < region.gpu_lanes) {
    auto counters = std::make_unique<Counters>();
    counters->lease_latency = std::make_unique<AtomicDistribution>(
        StatInfo{"yoke.gpu" + std::to_string(gpu_.size()) + ".lease_latency",
                 "Microseconds from the claim of a lease to its completion", "Microsecond"},
        lease_latency_buckets);
    gpu_.push_back(std::move(counters));
  }
  for (const auto* side : {&cpu_, &gpu_}) {
    for (const auto& counters : *side) {
      counters->earlier_runs = counters->since_reset();
      counters->before_reset = {};
      counters->finished.clear();
      counters->claims = 0;
      counters->claimed = 0;
      counters->gpu_end = Clock::time_point{};
      counters->failed = false;
      counters->leases.clear();
      counters->inside_claim = {};
    }
  }
  cpu_lanes_ = region.cpu_lanes;
  gpu_lanes_ = region.gpu_lanes;
  cpu_end_ = Clock::time_point{};
}

// Acquire: pairs with the releases above. A lane claims, then finishes, then ends, and this reads
// them in the reverse order. So a dump that sees a later step also sees the earlier ones.
void RunCounters::look() {
  const Clock::time_point cpu_end = cpu_end_.load(std::memory_order_acquire);
  for (const auto* side : {&cpu_, &gpu_}) {
    for (const auto& counters : *side) {
      Counters::Seen& seen = counters->seen;
      seen.end = side == &cpu_ ? cpu_end : counters->gpu_end.load(std::memory_order_acquire);
      seen.failed = counters->failed.load(std::memory_order_acquire);
      std::tie(seen.totals.tasks, seen.totals.bytes) = counters->finished.read();
      seen.claimed = counters->claimed.load(std::memory_order_acquire);
      seen.totals.claims = counters->claims.load(std::memory_order_relaxed);
    }
  }
}

SideProgress RunCounters::progress(Side side) const {
  SideProgress progress{.lanes = side == Side::cpu ? cpu_lanes_ : gpu_lanes_};
  for (unsigned index = 0; index < progress.lanes; ++index) {
    const Counters::Seen& seen = of({side, index}).seen;
    if (seen.claimed == 0) continue;
    progress.running |= seen.end == Clock::time_point{};
    progress.end = std::max(progress.end.value_or(seen.end), seen.end);
    if (seen.failed) continue;
    progress.done += seen.totals.tasks;
    progress.in_flight += seen.claimed - seen.totals.tasks;
  }
  if (progress.running) progress.end.reset();
  return progress;
}

// Relaxed: an activity that misses a reset made at that moment counts a little more time, at worst.
Clock::time_point RunCounters::reset_time() const {
  return reset_time_.load(std::memory_order_relaxed);
}

RunCounters::Totals RunCounters::read_side(Side side, DumpBuilder& out, Clock::duration elapsed) {
  Totals totals;
  unsigned index = 0;
  for (const auto& counters : side == Side::cpu ? cpu_ : gpu_) {
    const std::string prefix = "yoke." + std::string(name(side)) + std::to_string(index++) + '.';
    const auto count = [&](const char* name, const char* description, const char* unit,
                           std::uint64_t value) {
      out.row(prefix, name, description, unit, static_cast<double>(value));
      return value;
    };
    const Totals lane = counters->since_reset();
    totals.tasks += count("tasks", "Tasks finished", "Count", lane.tasks);
    totals.claims += count("claims", "Claims made", "Count", lane.claims);
    totals.bytes += count("bytes", "Bytes of finished tasks", "Byte", lane.bytes);
    counters->rows(side, prefix, out, elapsed);
    if (!out.clears()) continue;
    counters->before_reset = counters->seen.totals;
    counters->earlier_runs = {};
  }
  return totals;
}

void RunCounters::read(DumpBuilder& out, Clock::time_point now) {
  const Clock::duration elapsed = now - out.take(reset_time_, now);
  const std::size_t lanes = out.size();
  const Totals cpu = read_side(Side::cpu, out, elapsed);
  const Totals gpu = read_side(Side::gpu, out, elapsed);
  const std::size_t totals = out.size();
  out.by_side({"yoke.tasks", "Tasks finished"}, cpu.tasks, gpu.tasks);
  out.by_side({"yoke.claims", "Claims made"}, cpu.claims, gpu.claims);
  out.by_side({"yoke.bytes", "Bytes of finished tasks", "Byte"}, cpu.bytes, gpu.bytes);
  out.row({"yoke.bandwidth", "Bytes of finished tasks over simSeconds", "(Byte/Second)"},
          static_cast<double>(cpu.bytes + gpu.bytes) / in_seconds(elapsed));
  out.row({"yoke.link.to_gpu", "Bytes that crossed the link to a GPU", "Byte"}, out.take(to_gpu_));
  out.row({"yoke.link.from_gpu", "Bytes that crossed the link from a GPU", "Byte"},
          out.take(from_gpu_));
  out.rotate(lanes, totals);
}

}  // namespace yoke::detail

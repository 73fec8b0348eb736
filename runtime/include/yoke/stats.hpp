// Statistics in the manner of gem5. docs/stats.md gives the meaning of each.
//
//     std::ofstream file("stats.txt");
//     yoke::Stats stats({.sinks = {yoke::text_sink(file)}});
//     runtime.run(workload, {.observers = {&stats}});
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/hooks.hpp"

namespace yoke {

struct StatInfo {
  /// Letters, digits and `_.:-`, with no `::`. Those that start with `yoke.` are taken.
  std::string name{};
  std::string description{};
  std::string unit = "Count";  ///< As gem5 spells it: "Second", "Byte", "(Byte/Second)".
};

/// One line of a dump.
struct StatRow : StatInfo {
  double value = 0;
  /// For an element of a vector or a bucket: its part of the total, and the running sum of those.
  std::optional<double> share{};
  std::optional<double> running_share{};
};

struct StatsDump {
  std::string workload{};                 ///< That of the latest run; empty before the first.
  std::uint64_t repetition = 0;           ///< How many earlier runs had that name.
  std::optional<SyncPoint> sync_point{};  ///< None for a dump made by hand.
  bool complete = true;                   ///< No task or work item was unfinished.
  bool emulated = false;                  ///< The GPUs of the latest run were emulated.
  std::vector<StatRow> rows{};

  /// The value of a row, such as "yoke.tasks::gpu". Throws InvalidArgument if there is none.
  [[nodiscard]] double at(std::string_view name) const;
};

/// Called with each dump, one at a time. It must not dump the Stats that it serves.
using StatsSink = std::function<void(const StatsDump&)>;

// These append each dump to `out`, which must outlive them. They throw Error if the write fails.

/// gem5's stats.txt.
StatsSink text_sink(std::ostream& out);
/// One JSON object to a line.
StatsSink json_sink(std::ostream& out);

// Your own stats. They last as long as their Stats, and any thread may update them without a lock.

class ScalarStat {
 public:
  virtual void add(double amount) = 0;
  virtual void set(double value) = 0;

 protected:
  ~ScalarStat() = default;
};

class VectorStat {
 public:
  /// Throws InvalidArgument for an index that has no label.
  virtual void add(std::size_t index, double amount) = 0;

 protected:
  ~VectorStat() = default;
};

class DistributionStat {
 public:
  /// Throws InvalidArgument for NaN.
  virtual void sample(double value) = 0;

 protected:
  ~DistributionStat() = default;
};

/// Bucket i holds the samples from `first + i * width` up to, but not including, the next bucket.
struct Buckets {
  std::int64_t first = 0;
  std::int64_t width = 1;
  std::size_t count = 10;  ///< 1 to 65536.
};

struct StatsOptions {
  std::vector<StatsSink> sinks{};
  HookPoints points{};
  /// Gets the warning for a dump that lacks a sync. The default logs to stderr.
  std::shared_ptr<spdlog::logger> logger{};
};

/// Counts what the runs that it observes do. A dump or a reset never makes a worker wait.
class Stats final : public Hooks {
 public:
  explicit Stats(StatsOptions options = {});
  ~Stats() override;

  // These throw InvalidArgument for a name or label that is malformed or taken.

  ScalarStat& scalar(StatInfo info);
  VectorStat& vector(StatInfo info, std::vector<std::string> labels);
  DistributionStat& distribution(StatInfo info, Buckets buckets);
  /// `compute` is given each dump, with all its rows but this formula and later ones.
  /// It must not dump this Stats.
  void formula(StatInfo info, std::function<double(const StatsDump&)> compute);

  void work_begin(std::uint64_t work_id, std::uint64_t thread_id) override;
  /// Throws InvalidArgument unless a work_begin with the same two numbers is open.
  void work_end(std::uint64_t work_id, std::uint64_t thread_id) override;
  void reset() override;
  void dump() override;
  /// An update made meanwhile is in this dump or in the next, never in both or neither.
  void dump_reset() override;

  void on_growth(std::uint64_t tasks, bool last) override;
  void on_claim(Lane lane, Range tasks) override;
  void on_activity(const Activity& activity) override;
  void on_cpu_end() override;
  void on_gpu_end(const GpuReport& gpu) override;
  void on_transfer(const Transfer& transfer) override;

 private:
  void region_begins(const Region& region, std::uint64_t work_id) override;
  void region_passes(SyncPoint point) override;
  void region_ends() override;
  void reset_for(const Region& region) override;
  void dump_for(SyncPoint point) override;
  void work_begin_for(std::uint64_t run) override;
  void work_end_for(std::uint64_t run) override;

  struct State;
  std::unique_ptr<State> state_;
};

namespace detail {

/// The rows with which gem5 starts a dump, in wall time.
std::vector<StatRow> clock_rows(Clock::duration since_reset, Clock::duration since_start);

}  // namespace detail

}  // namespace yoke

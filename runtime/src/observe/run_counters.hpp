// The built-in stats of the workers and the GPUs.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "observe/rows.hpp"
#include "yoke/observer.hpp"

namespace yoke::detail {

/// How far one side of the latest run has come.
struct SideProgress {
  unsigned lanes = 0;
  std::uint64_t done = 0;
  std::uint64_t in_flight = 0;
  bool running = false;  ///< It has made a claim, and has not ended.
  /// When it ended; nothing if it is running, or has made no claim.
  std::optional<Clock::time_point> end{};
};

class RunCounters {
 public:
  RunCounters();
  ~RunCounters();

  // The run calls these, concurrently with one another and with `read`. They take no lock.

  void claimed(Lane lane, Range tasks);
  void record(const Activity& activity);
  void transferred(const Transfer& transfer);
  void cpu_ended();
  void gpu_ended(const GpuReport& gpu);

  // The caller lets in one of these at a time.

  void begin(const Region& region);
  /// Takes the counts that `progress` and `read` go by.
  void look();
  [[nodiscard]] SideProgress progress(Side side) const;
  /// Adds the rows for the time from the last reset to `now`.
  void read(DumpBuilder& out, Clock::time_point now);
  [[nodiscard]] Clock::time_point reset_time() const;

 private:
  struct Counters;
  struct Totals;

  [[nodiscard]] Counters& of(Lane lane) const;
  [[nodiscard]] Totals read_side(Side side, DumpBuilder& out, Clock::duration elapsed);

  std::vector<std::unique_ptr<Counters>> cpu_;
  std::vector<std::unique_ptr<Counters>> gpu_;
  unsigned cpu_lanes_ = 0;  ///< Of the latest run. The vectors keep every lane ever seen.
  unsigned gpu_lanes_ = 0;
  std::atomic<std::uint64_t> to_gpu_{0};
  std::atomic<std::uint64_t> from_gpu_{0};
  std::atomic<Clock::time_point> reset_time_{Clock::now()};
  std::atomic<Clock::time_point> cpu_end_{};  ///< The clock's epoch until the workers have left.
};

}  // namespace yoke::detail

// Times several ways of doing one job, in turns, and checks every result.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "yoke/report.hpp"

namespace yoke::bench {

struct Runner {
  std::string name;
  /// From the call to the result where the caller wants it. Only this is timed.
  std::function<void()> run;
  /// Restores the input and spoils the last result, so that no check can pass on a stale one.
  std::function<void()> prepare = [] {};
  std::function<bool()> check = [] { return true; };
  unsigned warm_ups = 1;
  /// For a run in another process, which has timed itself.
  std::function<double()> own_seconds{};
  /// Of a runner that chooses its sides: what it chose in its latest run.
  std::function<std::string()> choice{};
};

struct Case {
  std::string workload;
  DType dtype = DType::u8;
  Memory memory = Memory::pinned;
  std::uint64_t bytes = 0;
  std::string detail;
  std::string_view held_in{};  ///< "array" or "chain" for a job on Arrays.

  [[nodiscard]] std::string_view memory_name() const {
    return held_in.empty() ? yoke::name(memory) : held_in;
  }
  /// WORKLOAD/DTYPE/MEMORY/DETAIL.
  [[nodiscard]] std::string name() const;
};

struct Row {
  /// The turns in which one choice was made.
  struct Turns {
    std::size_t count = 0;
    double seconds = 0;  ///< Their median.
  };

  Case of;
  std::string runner;
  double seconds = 0;  ///< The median.
  double spread = 0;   ///< The range between the quartiles, over the median.
  /// These tell a wrong choice from a slow one.
  std::map<std::string, Turns> choices{};
};

/// One checked run. Throws Error if its result is wrong.
double time_once(const Runner& runner);

/// A runner that takes this many times as long as another is out of the race.
inline constexpr double far_behind = 3;

/// How long a case goes on taking turns, unless it says otherwise.
inline constexpr double usual_case_seconds = 0.2;

struct TurnLimits {
  /// For each runner, though one that is slow and far behind gets three.
  unsigned least = 1;
  /// There are more until this has passed.
  double least_seconds = usual_case_seconds;
  /// And then for this long, for the first runner and any rival that noise may put ahead or behind.
  double close_race_seconds = 0;
  /// A turn of short runs ends early once it has taken this long, with their checks.
  double turn_seconds = 20e-3;
};

std::vector<Row> measure(const Case& of, const std::vector<Runner>& runners, TurnLimits rounds);

}  // namespace yoke::bench

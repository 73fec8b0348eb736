// The warm-ups and timed repetitions of one way to do a job, or of several rivals in turns.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <vector>

#include "yoke/error.hpp"
#include "yoke/trace.hpp"

namespace yoke::charts {

/// Rivals take turns, so that a drift in the machine's speed favours none of them. A run is also
/// affected by the one before it, so each rival follows each other about equally often.
class RunningOrder {
 public:
  explicit RunningOrder(std::size_t rivals);

  /// Every rival, in the order in which they are to run.
  std::vector<std::size_t> next_round();
  /// The same, for only these.
  std::vector<std::size_t> next_round(std::vector<std::size_t> waiting);

 private:
  std::vector<std::vector<unsigned>> followers_;
  std::size_t last_;
};

/// There must be a value.
double median(std::vector<double> values);

struct Repeats {
  unsigned warmup = 0;
  unsigned reps = 1;       ///< At least one.
  std::stop_token stop{};  ///< A request throws Cancelled before the next run.
};

// A run gives one of these, or any other type for which there is such a function.
inline double seconds_of(double seconds) { return seconds; }
inline double seconds_of(const Report& report) { return report.seconds; }
inline double seconds_of(const TracedRun& run) { return run.report.seconds; }

template <class Run>
struct Timings {
  std::vector<double> seconds{};  ///< Of each timed run, the fastest first.
  Run typical{};  ///< The median run. Past 100 runs it is one close to that, as few are kept.

  [[nodiscard]] double median() const { return charts::median(seconds); }
};

/// Calls `run(rival, is_timed)` for each rival in each round, and gives each rival's timings.
template <class Work, class Run = std::invoke_result_t<Work&, std::size_t, bool>>
std::vector<Timings<Run>> take_turns(const Repeats& repeats, std::size_t rivals, Work run) {
  const unsigned stride = (repeats.reps - 1) / 100 + 1;
  std::vector<Timings<Run>> all(rivals);
  std::vector<std::vector<Run>> kept(rivals);
  RunningOrder order(rivals);
  for (unsigned round = 0; round < repeats.warmup + repeats.reps; ++round) {
    for (const std::size_t rival : order.next_round()) {
      if (repeats.stop.stop_requested()) throw Cancelled("the run was cancelled");
      Run result = run(rival, round >= repeats.warmup);
      if (round < repeats.warmup) continue;
      all[rival].seconds.push_back(seconds_of(result));
      if ((round - repeats.warmup) % stride == 0) kept[rival].push_back(std::move(result));
    }
  }
  for (std::size_t rival = 0; rival < rivals; ++rival) {
    std::ranges::sort(all[rival].seconds);
    const double middle = all[rival].seconds[(repeats.reps - 1) / 2];
    all[rival].typical = std::move(*std::ranges::min_element(
        kept[rival], {}, [&](const Run& each) { return std::abs(seconds_of(each) - middle); }));
  }
  return all;
}

/// The same with no rivals. It calls `run(is_timed)`.
template <class Work>
auto repeat(const Repeats& repeats, Work run) {
  return take_turns(repeats, 1, [&](std::size_t, bool is_timed) { return run(is_timed); }).front();
}

}  // namespace yoke::charts

// Makes runs in which a chosen side ends first, and finds what a dump sees at each sync point.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "study/loaded_workload.hpp"
#include "yoke/stats.hpp"
#include "yoke/trace.hpp"

namespace yoke::study {

/// What one dump saw.
struct PlacedDump {
  SyncPoint point = SyncPoint::after_both;
  bool complete = false;
  bool after_last_part = false;  ///< Its wait returns only when a job of several parts has ended.
  /// As shares of the tasks that each side had finished when the run ended.
  double cpu_done = 0;
  double gpu_done = 0;
  double seconds = 0;              ///< The length of the region, according to this dump.
  double time_error = 0;           ///< How far that is from the truth, as a share of the truth.
  std::optional<double> spread{};  ///< Of `seconds`, in further runs of the same split.

  [[nodiscard]] std::string verdict() const;
};

/// A run in which `first` was seen to end before the other side.
struct Scenario {
  Side first = Side::cpu;
  double alpha = 0;
  bool in_order = true;  ///< False if no side ended first, as in a job of rounds.
  TracedRun run{};
  std::vector<PlacedDump> placements{};  ///< In the order of SyncPoint.
  /// Times of further runs with no observer, by the side that was waited for first.
  MedianTime waiting_for_cpu_first{};
  MedianTime waiting_for_gpu_first{};

  /// "CPU ends first, given 256 of 1024 tasks".
  [[nodiscard]] std::string title() const;
};

/// "CPU ends first".
std::string scenario_name(Side first);

class PlacementExperiment {
 public:
  /// Times each side alone. Throws InvalidArgument if there are too few tasks to share.
  explicit PlacementExperiment(LoadedWorkload& workload);

  /// One run of this split, with a dump at each sync point. It waits for `first` first.
  Scenario observe(Side first, double alpha);
  /// Nothing if no split lets `first` end first: a GPU cannot win a very short job.
  std::optional<Scenario> find(Side first);
  /// For a job in which neither side ends first.
  Scenario evenly_split();

  // These cover every split that was tried.

  [[nodiscard]] const std::vector<StatsDump>& dumps() const { return dumps_; }
  [[nodiscard]] const Trace& trace() const { return trace_; }

 private:
  [[nodiscard]] double alpha_for(Side first, double lead) const;
  void time_join_orders(Scenario& scenario);
  void find_spreads(Scenario& scenario);

  LoadedWorkload& workload_;
  double cpu_alone_ = 0;
  double gpu_alone_ = 0;
  std::vector<StatsDump> dumps_;
  Stats stats_;
  Trace trace_;
};

}  // namespace yoke::study

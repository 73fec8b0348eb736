// Fair timing of several ways to do one job.
#pragma once

#include <cstddef>
#include <vector>

namespace yoke::study {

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

}  // namespace yoke::study

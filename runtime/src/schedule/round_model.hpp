// How Policy::automatic chooses the side for a round. Pure logic: every time is passed in.
//
// To change sides is an investment, as starting CUDA is for the cost model: the work moves once
// staying has lost as much as moving would cost.
#pragma once

#include <array>
#include <cstdint>

#include "base/estimate.hpp"
#include "yoke/report.hpp"

namespace yoke::detail {

struct RoundProspect {
  std::uint64_t items = 1;
  double workers = 1;
  Side side = Side::cpu;  ///< Where the values and the items are.
  bool cold = false;      ///< No GPU has started.
  double state_bytes = 0;
  /// Of the arrays that a GPU lacks, divided by the rounds that are expected to profit.
  double to_cache = 0;
};

class RoundModel {
 public:
  Side choose(const RoundProspect& round);
  void learn(const RoundProspect& round, Side side, double seconds);
  /// What it took to move the values and the items, either way.
  void learn_move(double seconds) { move_.add(seconds); }

 private:
  [[nodiscard]] double forecast(const RoundProspect& round, Side side) const;

  /// The seconds for an item on one worker and on the GPU, by the width of the count in bits.
  std::array<std::array<Estimate, 2>, 65> item_seconds_;
  Estimate move_;
  double quickest_cpu_item_ = 0;
  bool kernel_loaded_ = false;
  Side losing_ = Side::cpu;
  double lost_ = 0;
};

}  // namespace yoke::detail

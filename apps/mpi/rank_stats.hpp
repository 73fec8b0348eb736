// One dump for all ranks: the totals, and then each rank's rows under yoke.rankN.
#pragma once

#include "mpi/summary.hpp"
#include "yoke/stats.hpp"

namespace yoke::mpi {

class RankStats {
 public:
  RankStats();

  /// It counts across runs, until the next reset.
  [[nodiscard]] Stats& observer() { return stats_; }

  /// Every rank must call it.
  StatsDump gather(const World& world, const Summary& summary);

 private:
  StatsDump latest_;
  Stats stats_;
};

}  // namespace yoke::mpi

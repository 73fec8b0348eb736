// What each rank did in one repetition, and what they did in all.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mpi/world.hpp"
#include "sdk/run/json.hpp"
#include "yoke/report.hpp"

namespace yoke::mpi {

struct RankSummary {
  std::string host{};
  std::uint64_t shards = 0;
  Report report{};  ///< Of all its shards; the seconds are their sum.

  void add(const Report& shard);
};

struct Summary {
  Report total{};
  std::vector<RankSummary> ranks{};

  /// Every rank must call it.
  static Summary gather(const World& world, const RankSummary& own, double seconds);

  [[nodiscard]] std::string table() const;
  [[nodiscard]] cli::Json json() const;
  friend double seconds_of(const Summary& summary) { return summary.total.seconds; }
};

}  // namespace yoke::mpi

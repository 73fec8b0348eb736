// Percentiles of groups that fit a core's cache, or a block's shared memory. To sort each is over
// sooner than the passes by digits, which need a table for every group.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "strided/feed.hpp"
#include "yoke/histogram.hpp"

namespace yoke::detail {

/// A workload for the CPU alone. A task is some groups.
class ShortGroups {
 public:
  static bool suits(const Strided& samples, const Selection& selection, const RunOptions& run);

  /// The `results` are of the samples' type, with each group's in turn.
  ShortGroups(const Strided& samples, std::span<const double> percents, std::uint64_t groups,
              MutableView results);

  struct State {
    std::vector<std::uint64_t> packed{};
    std::vector<std::uint64_t> keys{};
  };

  [[nodiscard]] Plan plan() const;
  static State make_state(Side /*side*/) { return {}; }
  void cpu(const Claim& claim, State& state) const;
  static void merge(State& /*state*/) {}

 protected:
  Feed feed_;
  std::uint64_t groups_;
  std::uint64_t length_;
  std::uint64_t task_groups_;
  std::vector<std::uint64_t> ranks_;  ///< For each percent.
  std::vector<std::uint64_t> ascending_;
  MutableView results_;
  unsigned results_use_ = 0;
};

/// For samples in GPU memory. Those on the host are sorted there sooner than they are sent.
struct ShortGroupsOnGpu : ShortGroups {
  using ShortGroups::ShortGroups;

  Kernel gpu(GpuContext& gpu) const;
};

}  // namespace yoke::detail

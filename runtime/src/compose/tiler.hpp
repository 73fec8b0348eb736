// Runs a chain's queued loops: it chooses their sides, how many go together, and the slabs.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "compose/slabs.hpp"
#include "run/composite.hpp"

namespace yoke::detail {

class Tiler {
 public:
  using Loops = std::span<const std::shared_ptr<Loop>>;

  Tiler(CompositeRun& run, Loops loops) : run_(run), engine_(*run.engine()), loops_(loops) {}

  void run();
  /// How many of the loops have ended.
  [[nodiscard]] std::size_t ended() const { return in_hand_.begin; }
  /// If run() threw: the places of the loops that may be the cause.
  [[nodiscard]] Range suspects() const {
    return culprit_ ? Range{*culprit_, *culprit_ + 1} : in_hand_;
  }

 private:
  /// How the rows are cut. The number of slabs is a multiple of the fewest.
  struct Cut {
    std::uint64_t fewest_slabs = 1;
    std::uint64_t most_multiple = 1;
    /// The deepest stretch that such slabs allow. None if the loops are better run one by one.
    std::optional<std::uint64_t> most_reach = Stretch::no_limit;
    bool resident = true;
  };

  [[nodiscard]] Loops left() const { return loops_.subspan(in_hand_.begin); }
  /// Whether there are GPUs, which no other run holds, and the loops have bodies for them.
  [[nodiscard]] bool is_open_to_gpus(const Stretch& all) const;
  void run_automatically(const Stretch& all);
  [[nodiscard]] Prospect prospect_of(const Stretch& all, const Plan& plan) const;
  void run_under(const Stretch& all, Policy policy);
  [[nodiscard]] Cut cut_for(const Stretch& all, Policy policy) const;
  [[nodiscard]] Cut cut_to_stream(const Stretch& all, Cut shared, GpuRoom room) const;
  /// On the GPU that has the least.
  [[nodiscard]] GpuRoom room_for(const Stretch& all) const;
  void run_whole(std::optional<Side> favoured);
  void run_slabs(Slabs& slabs, Policy policy);
  void count(const Report& part);

  CompositeRun& run_;
  Engine& engine_;
  Loops loops_;
  Range in_hand_;
  std::optional<std::size_t> culprit_;
  Sample sample_;  ///< Of the parts since the cost model was last asked.
};

}  // namespace yoke::detail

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
  [[nodiscard]] Loops left() const { return loops_.subspan(in_hand_.begin); }
  /// Whether there are GPUs, which no other run holds, and the loops have bodies for them.
  [[nodiscard]] bool is_open_to_gpus(const Stretch& all) const;
  void run_automatically(const Stretch& all);
  [[nodiscard]] Prospect prospect_of(const Stretch& all, const Plan& plan);
  void run_under(const Stretch& all, Policy policy);
  void run_stretch(const Stretch& stretch, Range rows, const Tiling& tiling, Policy policy);
  /// On the GPU that has the least. It is asked once for each choice of side.
  [[nodiscard]] GpuRoom room_for(const Stretch& all);
  [[nodiscard]] GpuRoom ask_for_room(const Stretch& all) const;
  void run_whole(std::optional<Side> favoured);
  void run_slabs(Slabs& slabs, Policy policy);
  void count(const Report& part);

  CompositeRun& run_;
  Engine& engine_;
  Loops loops_;
  Range in_hand_;
  LoopsToTile sizes_;  ///< Of all the loops that could go together from here.
  std::optional<GpuRoom> room_;
  std::optional<std::size_t> culprit_;
  // Of the parts since the cost model was last asked.
  bool used_gpus_ = false;
  LinkBytes link_;
};

}  // namespace yoke::detail

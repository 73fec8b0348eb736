// How a chain's loops are cut into slabs, and how deep. Pure logic: every size is passed in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/gpu_room.hpp"
#include "schedule/cost_model.hpp"

namespace yoke::detail {

/// Loops that could all go together. Stretch explains the terms.
struct LoopsToTile {
  std::uint64_t rows = 0;
  std::uint64_t row_bytes = 1;
  std::uint64_t footprint = 0;
  std::uint64_t whole_bytes = 0;
  std::uint64_t traffic = 0;
  std::uint64_t reach = 0;
  std::uint64_t loops = 0;
  std::uint64_t most_loop_tasks = 0;
  bool periodic = false;
};

/// Whether the GPUs can keep the Arrays, with `room` on each.
bool fits(const LoopsToTile& all, std::uint64_t gpus, GpuRoom room);

/// To the cost model the loops are one job, with a task for each slab that the `sides`, which are
/// the workers and the GPUs, would share. `bodies` tells its times from those of other loops.
Plan as_one_job(const LoopsToTile& all, const std::string& bodies, std::uint64_t sides);
/// The policy under which the slabs run, if the model makes that choice for such a job.
Policy policy_of(Choice choice);
/// What the model is to learn from a run of it, which took `seconds`.
Sample sample_of(const Advice& advice, double seconds, LinkBytes link);

struct Tiling {
  static constexpr std::uint64_t no_limit = std::uint64_t{1} << 60;

  /// `room` is that of the GPU which has the least.
  Tiling(const LoopsToTile& all, std::uint64_t workers, std::uint64_t gpus, GpuRoom room);

  /// The number of slabs, for a stretch with that reach.
  [[nodiscard]] std::uint64_t slabs(std::uint64_t reach) const;

  /// Of one stretch. With no reach, the loops are better run one by one.
  std::optional<std::uint64_t> most_reach = no_limit;
  std::uint64_t most_traffic = no_limit;
  /// The rows by which a GPU's window slides at a time, or 0 if it keeps the Arrays.
  std::uint64_t stride = 0;

 private:
  /// `outside` is the share of the rows that loops run one by one would move.
  void slide(const LoopsToTile& all, GpuRoom room, double outside);

  std::uint64_t rows_;
  /// The number of slabs is a multiple of the fewest.
  std::uint64_t fewest_slabs_ = 1;
  std::uint64_t most_multiple_ = 1;
};

}  // namespace yoke::detail

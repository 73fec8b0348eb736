// A stretch of loops as two ordinary jobs: its slabs, and then the seams between them.
//
//   loop 3    /‾‾‾‾‾‾\       /‾‾‾‾‾‾\          Each loop stops its lag short of a slab's ends, so a
//   loop 2   /  slab  \ seam/  slab  \         slab needs no row but its own. A seam then runs what
//   loop 1  /__________\   /__________\        they left. Nothing is computed twice.
//
// So each of these *parts* only updates its own rows, and the runtime shares them out and moves
// their rows as it does for any job. A periodic edge is one more seam, whose rows are counted on
// past the last.
//
// A GPU that cannot keep the Arrays slides down a part, and each stride of that is a task.
#pragma once

#include <atomic>
#include <optional>

#include "compose/stretch.hpp"

namespace yoke::detail {

class Slabs final : public AnyWorkload {
 public:
  enum class Phase : std::uint8_t { slabs, seams };

  struct Cut {
    Range rows;
    /// Slabs that have seams must each have twice the stretch's reach in rows.
    std::uint64_t count;
    std::uint64_t stride;  ///< That of the Tiling.
  };

  Slabs(const Stretch& stretch, Cut cut, Phase phase, bool gives_way);

  [[nodiscard]] std::uint64_t parts() const { return parts_; }

  [[nodiscard]] Plan plan() const override;
  [[nodiscard]] bool has_cpu_body() const override { return true; }
  [[nodiscard]] bool has_gpu_body(bool emulated) const override;
  [[nodiscard]] bool gives_way() const override { return gives_way_; }
  [[nodiscard]] const Slide* slide() const override { return cut_.stride != 0 ? &slide_ : nullptr; }
  [[nodiscard]] Grain grain() const override { return {strides_, strides_}; }
  void before_run() override {}
  std::unique_ptr<CpuBody> cpu_body(Side side) override;
  GpuBody gpu_body(GpuContext& gpu) override;

  // Once its run has ended.
  /// Whether any task was begun.
  [[nodiscard]] bool begun() const { return begun_; }
  /// The step whose body threw, if one did.
  [[nodiscard]] std::optional<std::size_t> culprit() const;

 private:
  class Sweeper;

  /// One of the plan's uses: the rows of a field that lie `shift` on from those of the parts.
  struct Share {
    const Stretch::Field* field;
    std::uint64_t shift;

    [[nodiscard]] Range of(Range rows) const;
  };

  /// The row at which a slab begins.
  [[nodiscard]] std::uint64_t border(std::uint64_t slab) const;
  [[nodiscard]] Range rows_of(std::uint64_t part) const;
  [[nodiscard]] Range indices_of(std::uint64_t part, const Stretch::Step& step) const;
  /// The rows of its part that one task's stride covers, as seen from so many rows behind.
  [[nodiscard]] Range stride_of(std::uint64_t task, std::uint64_t behind) const;
  [[nodiscard]] Range task_indices(std::uint64_t task, const Stretch::Step& step) const {
    return intersect(indices_of(task / strides_, step), stride_of(task, step.lag));
  }

  static std::uint64_t bytes_of(const Stretch::Step& step, Range indices);
  /// How many kernels a task has, if they are short and no edge is copied between them. Or else 0.
  [[nodiscard]] std::size_t short_kernels(std::uint64_t task) const;

  /// Calls `run(indices, origins)` for those that the step's loop has, on either side of the edge.
  /// `find` gives the origin of one of the plan's uses.
  template <class Find, class Run>
  void for_each_side(const Stretch::Step& step, Range indices, Find find, Run run) const;

  const Stretch& stretch_;
  Cut cut_;
  Phase phase_;
  bool gives_way_;
  bool has_edge_seam_;
  std::uint64_t parts_;
  std::uint64_t strides_ = 1;  ///< In each part.
  std::vector<Share> shares_;
  std::vector<std::size_t> past_edge_;  ///< For each field, the use that has its first rows.
  Slide slide_;
  std::atomic<bool> begun_{false};
  std::atomic<const Stretch::Step*> culprit_{nullptr};
};

template <class Find, class Run>
void Slabs::for_each_side(const Stretch::Step& step, Range indices, Find find, Run run) const {
  const Loop& loop = *step.loop;
  const auto run_side = [&](Range some, bool is_past) {
    some = intersect(some, loop.indices());
    if (some.empty()) return;
    std::array<void*, max_uses>
        origins;  // NOLINT(*-member-init): the loop reads those that are set.
    auto next = origins.begin();
    for (const std::size_t field : std::span(step.fields).first(loop.uses().size()))
      *next++ = find(is_past ? past_edge_[field] : field);
    for (const std::size_t use : loop.wraps()) {
      *next++ = find(step.fields.at(use));
      *next++ = find(past_edge_[step.fields.at(use)]);
    }
    run(some, origins.data());
  };
  run_side(indices, false);
  if (const std::uint64_t edge = cut_.rows.end; indices.end > edge)
    run_side({std::max(indices.begin, edge) - edge, indices.end - edge}, true);
}

}  // namespace yoke::detail

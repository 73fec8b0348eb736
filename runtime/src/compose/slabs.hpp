// A stretch of loops as two ordinary jobs: its slabs, and then the seams between them.
//
//   loop 3    /‾‾‾‾‾‾\       /‾‾‾‾‾‾\          Each loop stops its lag short of a slab's ends, so a
//   loop 2   /  slab  \ seam/  slab  \         slab needs no row but its own. A seam then runs what
//   loop 1  /__________\   /__________\        they left. Nothing is computed twice.
//
// So a task only updates its own rows, and the runtime shares tasks out and moves their rows as it
// does for any job.
#pragma once

#include <atomic>
#include <optional>

#include "compose/stretch.hpp"

namespace yoke::detail {

class Slabs final : public AnyWorkload {
 public:
  enum class Phase : std::uint8_t { slabs, seams };

  /// Several slabs must each have twice the stretch's reach in `rows`. With `resident` a GPU keeps
  /// the Arrays, and otherwise it has only the slabs that are in flight.
  Slabs(const Stretch& stretch, Range rows, std::uint64_t count, Phase phase, bool resident,
        bool gives_way);

  [[nodiscard]] Plan plan() const override;
  [[nodiscard]] bool has_cpu_body() const override { return true; }
  [[nodiscard]] bool has_gpu_body(bool emulated) const override;
  [[nodiscard]] bool gives_way() const override { return gives_way_; }
  [[nodiscard]] bool keeps_arrays() const override { return resident_; }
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

  [[nodiscard]] std::uint64_t tasks() const { return phase_ == Phase::slabs ? count_ : count_ - 1; }
  /// The row at which a slab begins.
  [[nodiscard]] std::uint64_t border(std::uint64_t slab) const;
  /// The rows that some tasks have, and the indices of a step that one task runs.
  [[nodiscard]] Range rows_of(Range tasks) const;
  [[nodiscard]] Range indices_of(std::uint64_t task, const Stretch::Step& step) const;

  const Stretch& stretch_;
  Range rows_;
  std::uint64_t count_;
  Phase phase_;
  bool resident_;
  bool gives_way_;
  std::atomic<bool> begun_{false};
  std::atomic<const Stretch::Step*> culprit_{nullptr};
};

}  // namespace yoke::detail

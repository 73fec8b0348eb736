// The tasks of a run that nobody has yet, and which of them each side may claim.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <optional>
#include <vector>

#include "schedule/cursors.hpp"
#include "schedule/partitioner.hpp"

namespace yoke::detail {

/// Claims ascend, except in a job on Arrays. There the GPUs claim from the front and the CPU from
/// the back, so that each meets the same rows in every run:
///
///     | resident on GPU 0 -> | resident on GPU 1 -> | any GPU ->    <- CPU |
///
/// Only host threads touch it: a GPU's claims are made by its feeder. Each claim is of up to `most`
/// consecutive tasks, and is empty when none is left.
class Worklist {
 public:
  Worklist(const Plan& plan, const Participants& participants);

  Range claim_for_cpu(std::uint64_t most);
  /// Of the tasks that any GPU may have.
  Range claim_for_gpu(std::uint64_t most);
  /// Of those whose rows this GPU keeps.
  Range claim_resident(unsigned gpu, std::uint64_t most);

  [[nodiscard]] std::uint64_t left_for_cpu() const;
  [[nodiscard]] std::uint64_t left_for_gpu() const;
  [[nodiscard]] std::uint64_t left_resident(unsigned gpu) const;
  [[nodiscard]] bool untouched() const;

  /// Lets the CPU have every task that is left, and these claims too. No claim may be under way.
  void open_to_cpu(std::vector<Range> claims);

 private:
  [[nodiscard]] const TwoEndedCursor* resident(unsigned gpu) const;

  std::uint64_t tasks_;
  Grain grain_;
  // For ascending claims. The GPUs have a cursor of their own under a static split.
  Cursor ascending_;
  std::optional<Cursor> ascending_for_gpu_;
  /// For a job on Arrays: each GPU's resident stretch, then the one for any GPU, and under a static
  /// split the CPU's.
  std::list<TwoEndedCursor> stretches_;
  std::vector<TwoEndedCursor*> for_gpus_;
  std::vector<TwoEndedCursor*> for_cpu_;  ///< From the back.

  std::vector<Range> redo_;
  std::atomic<std::size_t> next_redo_{0};
};

}  // namespace yoke::detail

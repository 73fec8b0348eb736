// A job's arrays for the length of one run, and the CPU's way to them.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "transfer/array_state.hpp"
#include "transfer/operand.hpp"

namespace yoke::detail {

/// Where element 0 is, for each of Plan::uses and then for Plan::input.
using Origins = std::array<void*, max_uses + 1>;

class JobData {
 public:
  /// Begins to use the plan's Arrays. Throws InvalidArgument if one is not `cache`'s, or is busy.
  JobData(const Plan& plan, const RunOptions& options, const ArrayCache& cache, const Slide* slide,
          const TransferSink& sink);
  JobData(const JobData&) = delete;
  JobData& operator=(const JobData&) = delete;

  /// Ends that use.
  void release() { arrays_.clear(); }

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Slide* slide() const { return slide_; }
  [[nodiscard]] std::span<const Operand> operands() const { return operands_; }
  /// Whether it has Arrays that a GPU could keep.
  [[nodiscard]] bool cacheable() const { return cacheable_; }

  /// The part of Plan::input that belongs to `tasks`.
  [[nodiscard]] Bytes input(Range tasks, const Origins& origins) const;

  /// How many tasks work through about `bytes`, and have no more of those operands. At least one.
  [[nodiscard]] std::uint64_t tasks_in(std::uint64_t bytes, OperandSet which) const;
  /// The size of a slot that holds those operands for any `tasks` consecutive tasks.
  [[nodiscard]] std::uint64_t slot_bytes(OperandSet which, std::uint64_t tasks) const;
  /// Fills such a slot, from host memory or from the readers. It begins with the Origins.
  const Origins& fill_slot(OperandSet which, Range tasks, void* slot) const;

  /// Calls `body` on the claim of `tasks` in host memory, or on several parts of it if an operand
  /// is streamed. `buffer` is the worker's own slot for those.
  void run_on_host(Range tasks, CpuBody& body, ClaimContext& context, std::shared_ptr<void>& buffer,
                   const TransferSink& sink) const;
  /// Once the body has run them all.
  void finish_on_host(Range tasks) const;

 private:
  struct EndUse {
    std::shared_ptr<ArrayState> keeps;
    void operator()(ArrayState* array) const { array->end_use(); }
  };

  void note_use(const Operand& operand, const TransferSink& sink);

  const Plan& plan_;
  const Slide* slide_;
  const InputReader& read_input_;
  std::vector<Operand> operands_;
  Origins origins_{};
  OperandSet streamed_;
  std::vector<std::unique_ptr<ArrayState, EndUse>> arrays_;
  /// Where several tasks share an index: how many of each one's the CPU has finished.
  mutable std::vector<std::atomic<std::uint64_t>> parts_done_;
  bool cacheable_ = false;
  bool reads_beside_writes_ = false;
};

/// Throws InvalidArgument for an Array of another runtime.
void require_own_array(const ArrayState* array, const ArrayCache& cache);
void require_own_arrays(std::span<const Operand> operands, const ArrayCache& cache);

}  // namespace yoke::detail

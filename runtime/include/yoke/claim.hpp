// What a CPU body is handed. Block, in <yoke/block.cuh>, is its twin on the GPU.
#pragma once

#include <cstdint>
#include <span>

#include "yoke/range.hpp"
#include "yoke/view.hpp"

namespace yoke {

namespace detail {

/// What a Claim asks of the worker or block that holds it.
class ClaimContext {
 public:
  virtual bool cancelled() = 0;
  [[nodiscard]] virtual bool has_flags() const = 0;
  virtual void publish(std::uint64_t task, std::uint64_t value) = 0;
  /// The flag's word: 0 until the task has published.
  virtual std::uint64_t read(std::uint64_t task) = 0;
  virtual bool wait(Range tasks) = 0;

 protected:
  ~ClaimContext() = default;
};

}  // namespace detail

/// Consecutive tasks that one worker is to run.
class Claim {
 public:
  Claim(Range tasks, Bytes input, detail::ClaimContext& context, std::span<void* const> uses = {})
      : tasks_(tasks), input_(input), context_(&context), uses_(uses) {}

  [[nodiscard]] Range tasks() const { return tasks_; }

  /// These tasks' part of Plan::input. Throws Error unless it is whole, aligned Ts.
  template <class T>
  [[nodiscard]] std::span<const T> input() const {
    if (input_.size % sizeof(T) != 0 ||
        reinterpret_cast<std::uintptr_t>(input_.data) % alignof(T) != 0)
      refuse_input(sizeof(T));
    return {static_cast<const T*>(input_.data), input_.size / sizeof(T)};
  }

  /// Where element 0 of Plan::uses[use] is for this claim. Only the rows that these tasks have
  /// declared are there.
  template <class T>
  [[nodiscard]] T* data(std::size_t use) const {
    if (use >= uses_.size()) refuse_use(use);
    return static_cast<T*>(uses_[use]);
  }

  /// Whether the run has failed or been stopped. A body that may take long asks now and then, and
  /// returns at once if so.
  [[nodiscard]] bool cancelled() const { return context_->cancelled(); }

  // The rest needs Plan::in_place. Every task must publish, and must do so before it waits;
  // it may wait only on earlier tasks. Those two rules are why no run deadlocks.

  /// Says that all these tasks have loaded their source, so later tasks may overwrite it.
  void publish() const;
  /// The same for one of them, with a value below 2^63. A task may publish again.
  void publish(std::uint64_t task, std::uint64_t value) const;
  /// Whether `earlier` have all published by now.
  [[nodiscard]] bool ready(Range earlier) const;
  /// Waits until they have. False means that the run is aborted: write nothing, and return.
  [[nodiscard]] bool wait(Range earlier) const;
  /// The latest value from a task that has published.
  [[nodiscard]] std::uint64_t value(std::uint64_t task) const;

 private:
  [[noreturn]] static void refuse_input(std::size_t element_bytes);
  [[noreturn]] static void refuse_use(std::size_t use);
  [[nodiscard]] detail::ClaimContext& flags() const;
  void require_earlier(Range tasks) const;

  Range tasks_;
  Bytes input_;
  detail::ClaimContext* context_;
  std::span<void* const> uses_;
};

}  // namespace yoke

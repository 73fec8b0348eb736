#include "yoke/claim.hpp"

#include <string>

#include "yoke/detail/task_loop.hpp"
#include "yoke/error.hpp"

namespace yoke {

void Claim::refuse_input(std::size_t element_bytes) {
  throw Error("a CPU body reads its input as elements of " + std::to_string(element_bytes) +
              " bytes, so the plan's input must be aligned for them, and its size and "
              "task_bytes multiples of that");
}

void Claim::refuse_use(std::size_t use) {
  throw Error("a CPU body asked for array " + std::to_string(use) +
              " of its plan's uses, which has no such entry");
}

void Claim::publish() const {
  for (std::uint64_t task = tasks_.begin; task < tasks_.end; ++task) flags().publish(task, 0);
}

void Claim::publish(std::uint64_t task, std::uint64_t value) const {
  if (task < tasks_.begin || task >= tasks_.end) {
    throw Error("a CPU body published a task that is not in its claim");
  }
  flags().publish(task, value);
}

bool Claim::ready(Range earlier) const {
  require_earlier(earlier);
  for (std::uint64_t task = earlier.begin; task < earlier.end; ++task) {
    if (flags().read(task) == 0) return false;
  }
  return true;
}

bool Claim::wait(Range earlier) const {
  require_earlier(earlier);
  return flags().wait(earlier);
}

std::uint64_t Claim::value(std::uint64_t task) const {
  if (task >= tasks_.end) throw Error("a CPU body read the flag of a later task");
  return detail::value_of(flags().read(task));
}

detail::ClaimContext& Claim::flags() const {
  if (!context_->has_flags())
    throw Error("a CPU body used tile flags, but its plan is not in_place");
  return *context_;
}

void Claim::require_earlier(Range tasks) const {
  if (!tasks.empty() && tasks.end > tasks_.begin) {
    throw Error("a CPU body may wait only on tasks that come before its claim");
  }
}

}  // namespace yoke

#include <gtest/gtest.h>

#include <algorithm>

#include "conformance/case.hpp"
#include "conformance/task_counter.hpp"

namespace yoke::test {
namespace {

class TaskCounterCase final : public Case {
 public:
  TaskCounterCase(const CaseSpec& spec, std::uint64_t tasks)
      : runs_(spec.place(Values(DType::u32, tasks).view())), counter_{runs_.view()} {}

  WorkloadRef workload() override { return counter_; }

  void check() override {
    const Values runs = runs_.read_back();
    EXPECT_EQ(std::ranges::count(runs.view().as<std::uint32_t>(), 1U), runs.view().size);
  }

 private:
  Placed runs_;
  TaskCounter counter_;
};

}  // namespace

std::unique_ptr<Case> task_counter_case(const CaseSpec& spec) {
  // Enough tasks for a persistent kernel's rings to go round more than once.
  if (spec.shape == Shape::tuned) {
    return std::make_unique<TaskCounterCase>(spec, spec.random.between(9000, 10000));
  }
  return std::make_unique<TaskCounterCase>(
      spec, task_count(spec.size, std::max<std::uint64_t>(spec.task_size, 1)));
}

}  // namespace yoke::test

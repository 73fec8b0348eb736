#include <gtest/gtest.h>

#include <algorithm>

#include "conformance/case.hpp"
#include "conformance/tally.hpp"

namespace yoke::test {
namespace {

class TallyCase final : public Case {
 public:
  TallyCase(const Trial& trial, std::uint64_t tasks)
      : runs_(trial.place(Values(DType::u32, tasks).view())), tally_{runs_.view()} {}

  WorkloadRef workload() override { return tally_; }

  void check() override {
    const Values runs = runs_.read_back();
    EXPECT_EQ(std::ranges::count(runs.view().as<std::uint32_t>(), 1U), runs.view().size);
  }

 private:
  Placed runs_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Case> tally_case(const Trial& trial) {
  // Enough tasks for a resident kernel's rings to go round more than once.
  if (trial.shape == Shape::tuned) {
    return std::make_unique<TallyCase>(trial, trial.random.between(9000, 10000));
  }
  return std::make_unique<TallyCase>(
      trial, task_count(trial.size, std::max<std::uint64_t>(trial.task_size, 1)));
}

}  // namespace yoke::test

#include <gtest/gtest.h>

#include "conformance/case.hpp"
#include "conformance/loop_jobs.hpp"

namespace yoke::test {
namespace {

class LoopCase final : public Case {
 public:
  LoopCase(const Trial& trial, bool reduces)
      : reduces_(reduces),
        first_(trial.random.next() >> 1),
        cells_(random_values(trial.random, DType::u32, trial.size)),
        placed_(trial.place(cells_.view())),
        job_((reduces ? dot_index_job : add_index_job)(
            {first_, first_ + trial.size}, static_cast<std::uint32_t*>(placed_.view().data),
            {.shared = {placed_.view().bytes()}, .task_size = trial.task_size})) {}

  WorkloadRef workload() override { return job_.workload; }

  void check() override {
    Values expected = cells_;
    std::uint64_t sum = 0;
    std::uint64_t index = first_;
    for (std::uint32_t& cell : expected.view().as<std::uint32_t>()) {
      if (reduces_) {
        sum += cell * index++;
      } else {
        cell += static_cast<std::uint32_t>(index++);
      }
    }
    EXPECT_EQ(job_.result(), sum);
    EXPECT_TRUE(placed_.read_back() == expected);
  }

 private:
  bool reduces_;
  std::uint64_t first_;
  Values cells_;
  Placed placed_;
  LoopJob job_;
};

}  // namespace

std::unique_ptr<Case> for_each_case(const Trial& trial) {
  return std::make_unique<LoopCase>(trial, false);
}

std::unique_ptr<Case> transform_reduce_case(const Trial& trial) {
  return std::make_unique<LoopCase>(trial, true);
}

}  // namespace yoke::test

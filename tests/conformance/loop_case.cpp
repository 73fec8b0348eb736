#include <gtest/gtest.h>

#include "conformance/case.hpp"
#include "conformance/loop_workloads.hpp"

namespace yoke::test {
namespace {

class LoopCase final : public Case {
 public:
  LoopCase(const CaseSpec& spec, bool reduces)
      : reduces_(reduces),
        first_(spec.random.next() >> 1),
        cells_(random_values(spec.random, DType::u32, spec.size)),
        placed_(spec.place(cells_.view())),
        job_((reduces ? dot_index_job : add_index_job)(
            {first_, first_ + spec.size}, static_cast<std::uint32_t*>(placed_.view().data),
            {.shared = {placed_.view().bytes()}, .task_size = spec.task_size})) {}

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
  LoopWorkload job_;
};

}  // namespace

std::unique_ptr<Case> for_each_case(const CaseSpec& spec) {
  return std::make_unique<LoopCase>(spec, false);
}

std::unique_ptr<Case> transform_reduce_case(const CaseSpec& spec) {
  return std::make_unique<LoopCase>(spec, true);
}

}  // namespace yoke::test

#include <gtest/gtest.h>

#include "conformance/case.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

/// A task is at least 16 KiB, so the trial's shape is made again from a few of those.
std::uint64_t reduce_size(const Trial& trial) {
  if (trial.shape == Shape::tuned) return 2 * trial.size;
  if (trial.task_size == 0) return trial.size;
  const std::uint64_t task = 16'384 / size_of(trial.dtype);
  return task * (trial.size / trial.task_size % 8) + trial.random.between(1, task - 1);
}

Values draw_addends(const Trial& trial) {
  Values values = random_values(trial.random, trial.dtype, reduce_size(trial));
  dispatch(trial.dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      for (T& value : values.view().as<T>()) value >>= 20;  // Or their sum would not fit.
    }
  });
  return values;
}

class ReduceCase final : public Case {
 public:
  ReduceCase(const Trial& trial, ReduceStrategy strategy)
      : options_{trial.size == 0 ? ReduceOp::sum : trial.random.pick(all_reduce_ops), strategy,
                 trial.task_size == 0 ? 0U : 1U},
        values_(draw_addends(trial)),
        placed_(trial.place(values_.view())),
        reduction_(placed_.view(), options_) {}

  WorkloadRef workload() override { return reduction_; }

  void check() override {
    EXPECT_TRUE(reference::is_reduction(reduction_.result(), values_.view(), options_))
        << name(options_.op) << " of " << values_.view().size << " by " << name(options_.strategy);
    EXPECT_TRUE(placed_.read_back() == values_) << "the values changed";
  }

 private:
  ReduceOptions options_;
  Values values_;
  Placed placed_;
  Reduction reduction_;
};

}  // namespace

std::unique_ptr<Case> reduce_case(const Trial& trial) {
  return std::make_unique<ReduceCase>(trial, ReduceStrategy::shuffle);
}

std::unique_ptr<Case> classic_reduce_case(const Trial& trial) {
  const auto classic = std::span(all_reduce_strategies).subspan(1);
  return std::make_unique<ReduceCase>(trial, trial.random.pick(classic));
}

}  // namespace yoke::test

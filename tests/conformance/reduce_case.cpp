#include <gtest/gtest.h>

#include "conformance/case.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

/// A task is at least 16 KiB, so the spec's shape is made again from a few of those.
std::uint64_t reduce_size(const CaseSpec& spec) {
  if (spec.shape == Shape::tuned) return 2 * spec.size;
  if (spec.task_size == 0) return spec.size;
  const std::uint64_t task = 16'384 / size_of(spec.dtype);
  return task * (spec.size / spec.task_size % 8) + spec.random.between(1, task - 1);
}

Values draw_addends(const CaseSpec& spec) {
  Values values = random_values(spec.random, spec.dtype, reduce_size(spec));
  dispatch(spec.dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      for (T& value : values.view().as<T>()) value >>= 20;  // Or their sum would not fit.
    }
  });
  return values;
}

class ReduceCase final : public Case {
 public:
  ReduceCase(const CaseSpec& spec, ReduceStrategy strategy)
      : options_{spec.size == 0 ? ReduceOp::sum : spec.random.pick(all_reduce_ops), strategy,
                 spec.task_size == 0 ? 0U : 1U},
        values_(draw_addends(spec)),
        placed_(spec.place(values_.view())),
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

std::unique_ptr<Case> reduce_case(const CaseSpec& spec) {
  return std::make_unique<ReduceCase>(spec, ReduceStrategy::shuffle);
}

std::unique_ptr<Case> classic_reduce_case(const CaseSpec& spec) {
  const auto classic = std::span(all_reduce_strategies).subspan(1);
  return std::make_unique<ReduceCase>(spec, spec.random.pick(classic));
}

}  // namespace yoke::test

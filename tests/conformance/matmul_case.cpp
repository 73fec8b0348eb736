#include <gtest/gtest.h>

#include "conformance/case.hpp"
#include "yoke/matmul.hpp"

namespace yoke::test {
namespace {

/// A task is a band of rows, so the spec's sizes are scaled down to keep its number of tasks.
MatmulOptions draw_product(const CaseSpec& spec) {
  Random& random = spec.random;
  if (spec.shape == Shape::one_element) return {.m = 1, .n = 1, .k = 1};
  if (spec.shape == Shape::tuned) {
    return {
        .m = random.between(200, 300), .n = random.between(2, 5), .k = random.between(150, 300)};
  }
  MatmulOptions product{.n = random.between(1, 70), .k = random.between(0, 40)};
  if (spec.shape == Shape::empty) return product;
  product.task_size = random.between(2, 4);
  product.m = task_count(spec.size, spec.task_size) * product.task_size - 1;
  return product;
}

class MatmulCase final : public Case {
 public:
  MatmulCase(const CaseSpec& spec, DType dtype)
      : shape_(draw_product(spec)),
        host_a_(random_values(spec.random, dtype, shape_.m * shape_.k)),
        host_b_(random_values(spec.random, dtype, shape_.k * shape_.n)),
        a_(spec.place(host_a_.view())),
        b_(spec.place(host_b_.view())),
        c_(spec.place(random_values(spec.random, dtype, shape_.m * shape_.n).view())),
        matmul_(a_.view(), b_.view(), c_.view(), shape_) {}

  WorkloadRef workload() override { return matmul_; }

  void check() override {
    const Values c = c_.read_back();
    EXPECT_EQ(reference::matmul_mismatch(host_a_.view(), host_b_.view(), c.view(), shape_),
              std::nullopt)
        << name(c.view().dtype) << ", m " << shape_.m << ", n " << shape_.n << ", k " << shape_.k;
  }

 private:
  MatmulOptions shape_;
  Values host_a_;
  Values host_b_;
  Placed a_;
  Placed b_;
  Placed c_;
  Matmul matmul_;
};

}  // namespace

std::unique_ptr<Case> matmul_case(const CaseSpec& spec) {
  return std::make_unique<MatmulCase>(
      spec, spec.random.pick(std::array{DType::i32, DType::f32, DType::f64}));
}

}  // namespace yoke::test

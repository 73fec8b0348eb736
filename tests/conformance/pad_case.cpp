#include <gtest/gtest.h>

#include "conformance/case.hpp"
#include "yoke/pad.hpp"

namespace yoke::test {
namespace {

PadOptions draw_matrix(const CaseSpec& spec) {
  Random& random = spec.random;
  PadOptions matrix{.fill = random.between(1, 127), .task_size = spec.task_size};
  if (spec.shape == Shape::empty) {
    matrix.cols = matrix.pad = 3;
  } else if (spec.shape == Shape::one_element) {
    matrix.rows = matrix.cols = matrix.pad = 1;
  } else {
    // Rows from much shorter than a task to longer than several.
    const std::uint64_t longest =
        random.pick(std::array{std::uint64_t{9}, spec.size / 20, spec.size});
    const std::uint64_t row =
        random.between(2, std::max<std::uint64_t>(std::min(longest, spec.size), 2));
    matrix.rows = task_count(spec.size, row);
    // From one column of padding to a row of nothing else.
    matrix.pad = random.one_in(3) ? 1 : random.between(1, row);
    matrix.cols = row - matrix.pad;
  }
  return matrix;
}

class PadCase final : public Case {
 public:
  PadCase(const CaseSpec& spec, PadDirection direction)
      : matrix_(draw_matrix(spec)),
        direction_(direction),
        before_(
            random_values(spec.random, spec.dtype, matrix_.rows * (matrix_.cols + matrix_.pad))),
        buffer_(spec.place(before_.view())),
        padding_(buffer_.view(), matrix_, direction) {}

  WorkloadRef workload() override { return padding_; }

  void check() override {
    const bool growing = direction_ == PadDirection::pad;
    Values expected(before_.view().dtype,
                    matrix_.rows * (matrix_.cols + (growing ? matrix_.pad : 0)));
    (growing ? reference::pad : reference::unpad)(before_.view(), expected.view(), matrix_);
    EXPECT_TRUE(buffer_.read_back().first(expected.view().size) == expected)
        << matrix_.rows << " by " << matrix_.cols << "+" << matrix_.pad;
  }

 private:
  PadOptions matrix_;
  PadDirection direction_;
  Values before_;
  Placed buffer_;
  Padding padding_;
};

}  // namespace

std::unique_ptr<Case> pad_case(const CaseSpec& spec) {
  return std::make_unique<PadCase>(spec, PadDirection::pad);
}

std::unique_ptr<Case> unpad_case(const CaseSpec& spec) {
  return std::make_unique<PadCase>(spec, PadDirection::unpad);
}

}  // namespace yoke::test

#include <gtest/gtest.h>

#include "conformance/case.hpp"
#include "yoke/vote.hpp"

namespace yoke::test {
namespace {

class VoteCase final : public Case {
 public:
  VoteCase(const CaseSpec& spec, bool jit)
      : options_{.op = spec.random.pick(std::array{VoteOp::any, VoteOp::all, VoteOp::ballot}),
                 .jit = jit,
                 .task_size = spec.task_size},
        // Shares at which `all`, a ballot and `any` each give mixed answers.
        values_(values_with_zeros(spec.random, spec.dtype, spec.size,
                                  spec.random.pick(std::array{0.02, 0.5, 0.98}))),
        input_(spec.place(values_.view())),
        answers_(spec.place(random_values(spec.random, DType::u32, vote_groups(spec.size)).view())),
        vote_(input_.view(), answers_.view(), options_) {}

  WorkloadRef workload() override { return vote_; }

  void check() override {
    EXPECT_TRUE(answers_.read_back() == Values(reference::vote(values_.view(), options_)))
        << "op " << static_cast<int>(options_.op);
    EXPECT_TRUE(input_.read_back() == values_);
  }

 private:
  VoteOptions options_;
  Values values_;
  Placed input_;
  Placed answers_;
  Vote vote_;
};

}  // namespace

std::unique_ptr<Case> vote_case(const CaseSpec& spec) {
  return std::make_unique<VoteCase>(spec, false);
}

std::unique_ptr<Case> vote_jit_case(const CaseSpec& spec) {
  return std::make_unique<VoteCase>(spec, true);
}

}  // namespace yoke::test

#include <gtest/gtest.h>

#include "conformance/case.hpp"
#include "yoke/compact.hpp"

namespace yoke::test {
namespace {

class CompactCase final : public Case {
 public:
  explicit CompactCase(const CaseSpec& spec)
      : before_(values_with_zeros(spec.random, spec.dtype, spec.size,
                                  spec.random.pick(std::array{0.001, 0.3, 0.7, 0.999}))),
        buffer_(spec.place(before_.view())),
        compaction_(buffer_.view(), {.task_size = spec.task_size}) {}

  WorkloadRef workload() override { return compaction_; }

  void check() override {
    Values expected = before_;
    const std::uint64_t kept = reference::compact(before_.view(), expected.view());
    ASSERT_EQ(compaction_.kept(), kept);
    EXPECT_TRUE(buffer_.read_back().first(kept) == expected.first(kept));
  }

 private:
  Values before_;
  Placed buffer_;
  Compaction compaction_;
};

}  // namespace

std::unique_ptr<Case> compact_case(const CaseSpec& spec) {
  return std::make_unique<CompactCase>(spec);
}

}  // namespace yoke::test

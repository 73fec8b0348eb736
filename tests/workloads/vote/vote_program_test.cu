#include <gtest/gtest.h>

#include "vote/vote_body.cuh"
#include "vote/vote_program.hpp"

namespace yoke::detail {
namespace {

// A run with no GPU never compiles the text, so nothing else would notice there if it broke.
TEST(VoteProgram, NvrtcCompilesTheKernelToTheLayoutThatNvccGivesIt) {
  EXPECT_NO_THROW(vote_program(DType::i8).check<VoteBody<std::uint8_t>>(75));
  EXPECT_NO_THROW(vote_program(DType::u16).check<VoteBody<std::uint16_t>>(80));
  EXPECT_NO_THROW(vote_program(DType::f32).check<VoteBody<std::uint32_t>>(90));
  EXPECT_NO_THROW(vote_program(DType::f64).check<VoteBody<std::uint64_t>>(90));
}

}  // namespace
}  // namespace yoke::detail

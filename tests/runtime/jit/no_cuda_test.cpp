#include <gmock/gmock.h>

#include "yoke/jit.hpp"

namespace yoke {
namespace {

TEST(JitWithoutCuda, AProgramCanBeMadeButNotCompiled) {
  const JitProgram program({.body_type = "Empty", .text = "struct Empty {};"});
  EXPECT_THAT([&] { program.check<char>(); },
              testing::ThrowsMessage<Unsupported>(testing::HasSubstr("no CUDA")));
}

}  // namespace
}  // namespace yoke

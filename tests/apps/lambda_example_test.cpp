#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>

#include "support/rig.hpp"

namespace yoke::test {
namespace {

/// What the example prints. It lies beside this program.
std::string lambda_example_output() {
  const std::string command =
      "\"$(dirname \"$(readlink /proc/" + std::to_string(getpid()) + "/exe)\")/example-lambda\"";
  FILE* const output = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
  if (output == nullptr) return "it did not start";
  std::array<char, 256> text{};
  const std::size_t size = std::fread(text.data(), 1, text.size(), output);
  EXPECT_EQ(pclose(output), 0);
  return {text.data(), size};
}

TEST(LambdaExample, SumsTheSeriesToPiSquaredOverSix) {
  EXPECT_THAT(lambda_example_output(),
              testing::MatchesRegex("sum 1\\.64493, CPU tasks [1-9][0-9]*, GPU tasks [0-9]+\n"));
}

TEST(GpuLambdaExample, BothSidesTakeTasks) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  EXPECT_THAT(
      lambda_example_output(),
      testing::MatchesRegex("sum 1\\.64493, CPU tasks [1-9][0-9]*, GPU tasks [1-9][0-9]*\n"));
}

}  // namespace
}  // namespace yoke::test

#include <gmock/gmock.h>

#include <cstdio>
#include <filesystem>
#include <string>

#include "support/rig.hpp"

namespace yoke {
namespace {

using testing::ContainsRegex;
using testing::StartsWith;

/// What the example prints. Fails the test unless it exits with 0.
std::string output_of(const char* example) {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(example);
  FILE* const pipe = popen(("'" + program.string() + "'").c_str(), "r");  // NOLINT(cert-env33-c)
  if (pipe == nullptr) return "popen failed";
  std::string output;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe)) {
    output += static_cast<char>(letter);
  }
  EXPECT_EQ(pclose(pipe), 0);
  return output;
}

TEST(FirstExample, CountsTheSquares) {
  EXPECT_THAT(output_of("example-first"),
              StartsWith("335544320 268435456 268435456 201326592 \nCPU "));
}

constexpr const char* longest_chain = "837799 takes 524 steps\n";

TEST(JitExample, FindsTheLongestChain) {
  EXPECT_THAT(output_of("example-jit"), StartsWith(longest_chain));
}

TEST(GpuJitExample, BothSidesTakeTasks) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  const std::string output = output_of("example-jit");
  EXPECT_THAT(output, StartsWith(longest_chain));
  EXPECT_THAT(output, ContainsRegex("tasks: [1-9][0-9]* on the CPU, [1-9][0-9]* on the GPU"));
}

constexpr const char* pi_squared_over_six = "sum 1.64493, ";

TEST(LambdaExample, SumsTheSeries) {
  EXPECT_THAT(output_of("example-lambda"), StartsWith(pi_squared_over_six));
}

TEST(GpuLambdaExample, BothSidesTakeTasks) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  const std::string output = output_of("example-lambda");
  EXPECT_THAT(output, StartsWith(pi_squared_over_six));
  EXPECT_THAT(output, ContainsRegex("CPU tasks [1-9][0-9]*, GPU tasks [1-9]"));
}

}  // namespace
}  // namespace yoke

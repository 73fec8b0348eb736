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
std::string output_of(const char* example, const char* arguments = "") {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(example);
  const std::string command = "'" + program.string() + "' " + arguments;
  // NOLINTNEXTLINE(bugprone-command-processor): a program of this build, by its full path.
  FILE* const pipe = popen(command.c_str(), "r");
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
              StartsWith("335544320 268435456 268435456 201326592 | CPU "));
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

constexpr const char* lines_by_both_sides =
    "^1000000 lines; tasks: [1-9][0-9]* on the CPU, [1-9][0-9]* on the GPU";

TEST(LinesExample, BothSidesTakeTasksOnTheEmulatedDevice) {
  EXPECT_THAT(output_of("example-lines", "emulated"), ContainsRegex(lines_by_both_sides));
}

TEST(GpuLinesExample, BothSidesTakeTasks) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  EXPECT_THAT(output_of("example-lines"), ContainsRegex(lines_by_both_sides));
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

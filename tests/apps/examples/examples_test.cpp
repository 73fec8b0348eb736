#include <gmock/gmock.h>

#include <cstdio>
#include <filesystem>
#include <sstream>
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

/// The heat goes at most 200 cells, so a plain loop over a corner of the plate gives the same.
std::string plain_jacobi() {
  constexpr std::size_t size = 224;
  std::vector<float> in(size * size);
  std::fill_n(in.begin(), size, 100);
  std::vector<float> out = in;
  for (int step = 0; step < 200; ++step, std::swap(in, out)) {
    for (std::size_t at = size; at < size * (size - 1); ++at) {
      if (at % size == 0 || at % size == size - 1) continue;
      out[at] = 0.25F * ((in[at - 1] + in[at + 1]) + (in[at - size] + in[at + size]));
    }
  }
  return (std::ostringstream() << in[10 * size + 20] << " degrees; ").str();
}

TEST(JacobiExample, MatchesAPlainLoop) {
  if (test::quick()) GTEST_SKIP() << "it is too slow without optimization";
  EXPECT_THAT(output_of("example-jacobi"), StartsWith(plain_jacobi()));
}

TEST(GpuJacobiExampleLarge, EndsUpOnTheGpuWithNothingToMove) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  EXPECT_EQ(output_of("example-jacobi"),
            plain_jacobi() + "the last step ran 4094 tasks on the GPU and moved 0 bytes\n");
}

TEST(IterativeExamples, FindWhatWasPutIn) {
  if (test::quick()) GTEST_SKIP() << "they are too slow without optimization";
  EXPECT_EQ(output_of("example-kmeans"), "0 10 20 30 \n");
  EXPECT_EQ(output_of("example-spmv"), "the largest eigenvalue is 6\n");
}

}  // namespace
}  // namespace yoke

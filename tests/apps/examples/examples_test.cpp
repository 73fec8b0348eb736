#include <gmock/gmock.h>

#include <cstdio>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "support/rig.hpp"

namespace yoke {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::StartsWith;

std::string beside_this_test(const char* name) {
  return "'" + std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).string() +
         "'";
}

/// What the example prints. Fails the test unless it exits with 0.
std::string output_of(const char* example, const std::string& arguments = "") {
  const std::string command = beside_this_test(example) + " " + arguments;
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

/// The value of a stat in each dump of a stats.txt.
std::vector<double> values_of(const std::string& stat, const std::string& dumps) {
  std::vector<double> values;
  std::istringstream words(dumps);
  for (std::string word; words >> word;) {
    if (word == stat) words >> values.emplace_back();
  }
  return values;
}

void expect_the_gpus_share_to_cross_once(const std::string& dumps) {
  EXPECT_THAT(values_of("yoke.tasks::cpu", dumps), ElementsAre(16, 16));
  EXPECT_THAT(values_of("yoke.tasks::gpu", dumps), ElementsAre(48, 48));
  EXPECT_THAT(values_of("yoke.link.to_gpu", dumps), ElementsAre(12 << 20, 0));
}

TEST(StatsExample, TheSecondRunMovesNothingToTheEmulatedDevice) {
  expect_the_gpus_share_to_cross_once(output_of("example-stats", "emulated"));
}

TEST(GpuStatsExample, TheSecondRunMovesNothing) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  expect_the_gpus_share_to_cross_once(output_of("example-stats"));
}

TEST(ThresholdExample, CountsTheSeededSamplesOnBothSides) {
  const std::string plugin = "--plugin " + beside_this_test("../lib/libthreshold.so");
  EXPECT_THAT(
      output_of("yoke", plugin + " threshold --level 0.9 --device emulated --alpha 0.5 --verify"),
      ContainsRegex("\n1677035 samples are above.*512 of 1024 tasks, emulated"));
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

constexpr const char* series_by_both_sides = "^sum 1.64493, CPU tasks [1-9][0-9]*, GPU tasks [1-9]";

TEST(LambdaExample, BothSidesTakeTasksOnTheEmulatedDevice) {
  EXPECT_THAT(output_of("example-lambda", "emulated"), ContainsRegex(series_by_both_sides));
}

TEST(GpuLambdaExample, BothSidesTakeTasks) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  EXPECT_THAT(output_of("example-lambda"), ContainsRegex(series_by_both_sides));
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

TEST(GpuJacobiExampleLarge, SendsEachGridToTheGpuOnce) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  EXPECT_EQ(output_of("example-jacobi"), plain_jacobi() + "the steps moved 134217728 bytes\n");
}

TEST(IterativeExamples, FindWhatWasPutIn) {
  if (test::quick()) GTEST_SKIP() << "they are too slow without optimization";
  EXPECT_EQ(output_of("example-kmeans"), "0 10 20 30 \n");
  EXPECT_EQ(output_of("example-spmv"), "the largest eigenvalue is 6\n");
  // One face of six is at 100 degrees; and a pulse goes a cell each way in a step.
  EXPECT_EQ(output_of("example-solvers"),
            "the block's centre settles at 15 degrees\nthe pulse has reached 19 cells of its row\n"
            "the wave has gone round the edge to 19 cells of the last row\n");
}

}  // namespace
}  // namespace yoke

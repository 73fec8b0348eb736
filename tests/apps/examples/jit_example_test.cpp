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
std::string output_of_jit_example() {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("example-jit");
  FILE* const pipe = popen(("'" + program.string() + "'").c_str(), "r");  // NOLINT(cert-env33-c)
  if (pipe == nullptr) return "popen failed";
  std::string output;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe)) {
    output += static_cast<char>(letter);
  }
  EXPECT_EQ(pclose(pipe), 0);
  return output;
}

constexpr const char* longest_chain = "837799 takes 524 steps\n";

TEST(JitExample, FindsTheLongestChain) {
  EXPECT_THAT(output_of_jit_example(), StartsWith(longest_chain));
}

TEST(GpuJitExample, BothSidesTakeTasks) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  const std::string output = output_of_jit_example();
  EXPECT_THAT(output, StartsWith(longest_chain));
  EXPECT_THAT(output, ContainsRegex("tasks: [1-9][0-9]* on the CPU, [1-9][0-9]* on the GPU"));
}

}  // namespace
}  // namespace yoke

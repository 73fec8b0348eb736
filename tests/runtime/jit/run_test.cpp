// A workload whose GPU body is text, in a file that g++ compiles.
#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "support/rig.hpp"
#include "yoke/jit.hpp"

namespace yoke {
namespace {

struct StampArguments {
  float* out;
  float scale;
};

JitSource stamp_source(const std::string& value) {
  return {.body_type = "Stamp",
          .file = "stamp.cu",
          .text =
              "struct Stamp { float* out; float scale; void operator()(yoke::Block& block) {\n"
              "  if (threadIdx.x == 0) out[block.task()] = " +
              value + "; }};"};
}

/// The CPU writes -1 for each task, and the GPU an expression. It makes a program anew each time.
struct Stamping {
  std::span<float> out;
  std::string value = "scale * block.task()";

  [[nodiscard]] Plan plan() const {
    return {.tasks = out.size(), .task_bytes = 4, .shared = {bytes_of(out)}, .repeatable = true};
  }
  void cpu(const Claim& claim) const {
    std::ranges::fill(out.subspan(claim.tasks().begin, claim.tasks().size()), -1.0F);
  }
  Kernel gpu(GpuContext& context) const {
    return JitProgram(stamp_source(value)).kernel(context, StampArguments{out.data(), 0.1F});
  }
};

class GpuJit : public testing::Test {
 protected:
  void SetUp() override { YOKE_REQUIRE_GPU(runtime); }

  Runtime runtime;
  Buffer<float> out{runtime, 200};
};

TEST_F(GpuJit, RunsBesideTheCpuUnderBothLaunchStyles) {
  const Stamping workload{out};
  for (const Launch launch : {Launch::resident, Launch::per_lease}) {
    std::ranges::fill(out, -2.0F);
    const Report report = runtime.run(workload, {.policy = Policy::dynamic, .launch = launch});
    std::uint64_t by_gpu = 0;
    for (std::size_t task = 0; task < out.size(); ++task) {
      if (out[task] == -1) continue;
      EXPECT_EQ(out[task], 0.1F * static_cast<float>(task));
      ++by_gpu;
    }
    EXPECT_EQ(by_gpu, report.tasks.gpu);
    EXPECT_GT(report.tasks.gpu, 0);
    EXPECT_GT(report.tasks.cpu, 0);
  }
}

struct Scaled {
  int by;

  std::int64_t operator()(std::uint64_t y, std::uint64_t x, Tile<int> cells) const {
    return cells(y, x) *= by;
  }
};

class JitLoops : public test::OnDevice {};
YOKE_ON_EACH_DEVICE(JitLoops);

TEST_P(JitLoops, ABodyInTextRunsOnAnArrayAndReduces) {
  const JitProgram program({.body_type = "Scaled", .text = R"(
      struct Scaled {
        int by;
        std::int64_t operator()(std::uint64_t y, std::uint64_t x, yoke::Tile<int> cells) const {
          return cells(y, x) *= by;
        }
      };)"});
  Array<int> cells(runtime, {100, 300});
  std::ranges::fill(cells.edit(), 1);
  int value = 1;
  for (const Launch launch : {Launch::automatic, Launch::resident}) {
    const auto [sum, report] = transform_reduce(
        runtime, Grid{{0, 100}, {0, 300}}, uses(update(cells)), std::int64_t{5}, std::plus{},
        program.body(Scaled{3}), {.policy = Policy::dynamic, .launch = launch});
    value *= 3;
    EXPECT_EQ(sum, 5 + 30'000 * value);
    EXPECT_EQ(std::ranges::count(cells.host(), value), 30'000);
    EXPECT_GT(std::min(report.tasks.cpu, report.tasks.gpu), 0);
  }
}

TEST_F(GpuJit, SourcesWithOneTypeNameStayApart) {
  for (const int value : {1, 2, 1}) {
    const Stamping workload{out, std::to_string(value)};
    runtime.run(workload, {.policy = Policy::gpu});
    EXPECT_EQ(out[7], value);
  }
}

// Fused, 0.1f * 10 - 1 would be 1.5e-8.
TEST_F(GpuJit, DoesNotFuseAMultiplyAndAnAdd) {
  const Stamping workload{out, "scale * block.task() - 1.0f"};
  runtime.run(workload, {.policy = Policy::gpu});
  EXPECT_EQ(out[10], 0);
}

TEST_F(GpuJit, ACompileErrorFailsTheRunThoughTheCpuCouldTakeOver) {
  const Stamping broken{out, "misspelt"};
  EXPECT_THAT([&] { runtime.run(broken, {.policy = Policy::dynamic}); },
              testing::ThrowsMessage<CompileError>(testing::HasSubstr("stamp.cu(2): error")));

  const Stamping sound{out, "5"};
  runtime.run(sound, {.policy = Policy::gpu});
  EXPECT_EQ(out[0], 5);
}

}  // namespace
}  // namespace yoke

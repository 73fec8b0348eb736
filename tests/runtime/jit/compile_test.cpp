// NVRTC needs no GPU, so these run wherever the toolkit is.
#include <gmock/gmock.h>

#include <string>

#include "yoke/jit.hpp"

namespace yoke {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct PointerAndInt {
  int* out;
  int value;
};

/// A body of that layout whose task is `statement`, on line 4 of the text.
JitSource source_with(const std::string& statement) {
  return {.body_type = "Fill",
          .text =
              "struct Fill {\n"
              "  int* out; int value;\n"
              "  __device__ void operator()(yoke::Block& block) {\n" +
              statement + "\n}};"};
}

JitSource sound_source() { return source_with("out[block.task()] = value;"); }

template <class Body = PointerAndInt>
auto checking(const JitSource& source, int compute_capability = 90) {
  return [=] { JitProgram(source).check<Body>(compute_capability); };
}

TEST(JitCompile, AcceptsABodyForOldCurrentAndFutureGpus) {
  for (const int compute_capability : {75, 90, 990}) {
    EXPECT_NO_THROW(checking(sound_source(), compute_capability)()) << compute_capability;
  }
}

TEST(JitCompile, TakesALoopsBodyAndNamesAWrongUse) {
  const JitProgram program({.body_type = "Count", .text = R"(
      struct Count {
        int* out; int value;
        void operator()(std::uint64_t y, std::uint64_t x, yoke::Tile<const float> in,
                        yoke::Tile<const int> table, yoke::Sum<double> sum) const {
          sum.add(table[y], in(y, x));
        }
      };)"});
  const std::vector<float> cells;
  const std::vector<int> table;
  std::vector<double> sums;
  const Grid grid{{0, 1}, {0, 1}};
  EXPECT_NO_THROW(
      program.check<PointerAndInt>(grid, uses(read(cells), read_all(table), sum_into(sums))));
  EXPECT_THROW(program.check<PointerAndInt>(grid, uses(read(cells))), CompileError);
}

TEST(JitCompile, AGpuThatIsTooOldIsAGpuError) {
  EXPECT_THAT(checking(sound_source(), 20),
              ThrowsMessage<GpuError>(HasSubstr("compute capability 20")));
}

TEST(JitCompile, AnErrorShowsTheUsersFileLineAndText) {
  JitSource source = source_with("out[0] = misspelt;");
  source.file = "my/scale.cpp";
  source.line = 100;
  EXPECT_THAT(checking(source), ThrowsMessage<CompileError>(AllOf(
                                    HasSubstr("my/scale.cpp(103): error"),
                                    HasSubstr("\"misspelt\""), HasSubstr("out[0] = misspelt;"))));
}

TEST(JitCompile, AFileNameMayHoldQuotesAndBackslashes) {
  JitSource source = source_with("misspelt;");
  source.file = R"(a "b"\c.cu)";
  EXPECT_THAT(checking(source), ThrowsMessage<CompileError>(HasSubstr(source.file + "(4): error")));
}

TEST(JitCompile, AHostStructOfAnotherSizeIsRefusedWithBothSizes) {
  const JitProgram program(sound_source());
  program.check<PointerAndInt>();
  EXPECT_THAT([&] { program.check<int>(); },
              ThrowsMessage<CompileError>(
                  AllOf(HasSubstr("differ in size"), HasSubstr("device_bytes=16, host_bytes=4"))));
}

TEST(JitCompile, AnUnknownBodyTypeIsNamed) {
  JitSource source = sound_source();
  source.body_type = "Missing";
  EXPECT_THAT(checking(source), ThrowsMessage<CompileError>(HasSubstr("\"Missing\" is undefined")));
}

TEST(JitCompile, ABadOptionIsNamed) {
  JitSource source = sound_source();
  source.options = {"--no-such-option"};
  EXPECT_THAT(checking(source), ThrowsMessage<CompileError>(HasSubstr("--no-such-option")));
}

TEST(JitCompile, AFailureIsReportedEveryTime) {
  const JitProgram program(source_with("misspelt;"));
  EXPECT_THROW(program.check<PointerAndInt>(), CompileError);
  EXPECT_THROW(program.check<PointerAndInt>(), CompileError);
}

TEST(JitCompile, TakesHeadersOptionsAndTheCollectives) {
  JitSource source = source_with("*out = yoke::block_reduce(value * FACTOR, Add{});");
  source.text = "#include <yoke/collective.cuh>\n#include \"add.cuh\"\n" + source.text;
  source.headers = {{"add.cuh", "struct Add { int operator()(int a, int b) { return a + b; } };"}};
  source.options = {"-DFACTOR=3", "--fmad=true"};
  EXPECT_NO_THROW(checking(source)());

  source.headers[0].text = "\nmisspelt x;";
  EXPECT_THAT(checking(source), ThrowsMessage<CompileError>(HasSubstr("add.cuh(2): error")));
}

}  // namespace
}  // namespace yoke

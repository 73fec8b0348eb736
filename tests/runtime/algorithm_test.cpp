#include "yoke/algorithm.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <stdexcept>
#include <vector>

#include "runtime/loop_programs.hpp"
#include "support/rig.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::uint64_t> marks_of(Range indices) {
  std::vector<std::uint64_t> marks(indices.size());
  std::iota(marks.begin(), marks.end(), indices.begin + 1);
  return marks;
}

using Loops = OnDevice;

void expect_both_sides(const Report& report) {
  EXPECT_GT(report.tasks.cpu, 0);
  EXPECT_GT(report.tasks.gpu, 0);
}

TEST_P(Loops, ForEachVisitsEachIndexOnceInPageableMemory) {
  for (const std::uint64_t first : {std::uint64_t{0}, ~std::uint64_t{0} - 10'007}) {
    const Range indices{first, first + 10'007};
    std::vector<std::uint64_t> cells(indices.size());
    const LoopOptions options{.shared = {bytes_of(cells)}, .task_size = 100};
    expect_both_sides(
        mark_indices(runtime, indices, cells.data(), options, {.policy = Policy::dynamic}));
    EXPECT_EQ(cells, marks_of(indices));
  }
}

TEST_P(Loops, ABufferNeedsNoNaming) {
  const Range indices{5, 9'005};
  Buffer<std::uint64_t> cells(runtime, indices.size());
  expect_both_sides(mark_indices(runtime, indices, cells.data(), {}, {.policy = Policy::dynamic}));
  EXPECT_EQ(std::vector(cells.begin(), cells.end()), marks_of(indices));
}

TEST_P(Loops, TransformReduceJoinsItsInitialValueOnce) {
  const auto [sum, report] = sum_squares(runtime, {1, 100'001}, 7, {}, {.policy = Policy::dynamic});
  EXPECT_EQ(sum, 333'338'333'350'000 + 7);
  expect_both_sides(report);
  EXPECT_EQ(sum_squares(runtime, {4, 4}, 7, {}, {}).value, 7);
  EXPECT_EQ(sum_squares(runtime, {4, 5}, 7, {.task_size = ~0UL}, {}).value, 23);
}

TEST_P(Loops, TransformReduceNeedsNoIdentity) {
  std::vector<std::int16_t> values(5'003, 90);
  values[4'000] = values[5'002] = 12;
  const Lowest lowest = find_lowest(runtime, values, {.policy = Policy::dynamic});
  EXPECT_EQ(lowest.value, 12);
  EXPECT_EQ(lowest.index, 4'000);
  EXPECT_EQ(lowest.visits, 5'003);
}

YOKE_ON_EACH_DEVICE(Loops);

TEST(LoopsWithoutNvcc, RunOnTheEmulatedGpu) {
  Runtime runtime(options_for(Rig::emulated));
  const auto index = [](std::uint64_t i) { return i; };
  const auto [sum, report] = transform_reduce(runtime, {0, 10'000}, std::uint64_t{0}, std::plus{},
                                              index, {}, {.policy = Policy::gpu});
  EXPECT_EQ(sum, 49'995'000);
  EXPECT_EQ(report.tasks.gpu, report.tasks.total);
}

TEST(LoopSpellings, AnyIntegersMakeAGridAndRunOptionsMayStandAlone) {
  Runtime runtime(options_for(Rig::emulated));
  const auto plus = std::plus<std::uint64_t>{};
  const auto one = [](std::uint64_t /*y*/, std::uint64_t /*x*/) { return 1; };
  const RunOptions on_gpu{.policy = Policy::gpu};
  for (const int n : {7, 2}) {
    const auto [cells, report] = transform_reduce(runtime, Grid{{1, n - 1}, {0U, n}}, uses(),
                                                  std::uint64_t{0}, plus, one, on_gpu);
    EXPECT_EQ(cells, (n - 2) * n);
    EXPECT_EQ(report.policy, Policy::gpu);
    const auto nothing = [](std::uint64_t /*i*/) {};
    EXPECT_EQ(for_each(runtime, {0, n}, nothing, {.policy = Policy::gpu}).tasks.gpu, 1);
    EXPECT_EQ(for_each(runtime, {0, n}, uses(), nothing, {.task_size = 1}).tasks.total, n);
    EXPECT_EQ(for_each(runtime, {0, n}, uses(), nothing, {}).policy, Policy::automatic);
  }
  EXPECT_THAT(thrown_by<InvalidArgument>([] { return Grid{{1, -1}}; }), HasSubstr("index -1"));
}

TEST(LoopOnAFaultyGpu, IsRunAgainOnlyIfItSaysThatItMayBe) {
  Runtime runtime(options_for({{.on_step = [](std::string_view step) {
    if (step == "harvest") throw GpuError("sabotage");
  }}}));
  const std::vector<int> ones(10'000, 1);
  Buffer<int> sums(runtime, ones.size());
  const RunOptions shared{.policy = Policy::dynamic};
  const auto add = [to = sums.data()](std::uint64_t i, Tile<const int> in) { to[i] += in[i]; };
  EXPECT_THROW(for_each(runtime, {0, ones.size()}, uses(read(ones)), add, shared), GpuError);
  EXPECT_EQ(std::ranges::max(sums), 1);

  const auto set = [to = sums.data()](std::uint64_t i, Tile<const int> in) { to[i] = 2 * in[i]; };
  for_each(runtime, {0, ones.size()}, uses(read(ones)), set, {.repeatable = true}, shared);
  EXPECT_EQ(std::ranges::count(sums, 2), ones.size());
}

TEST(LoopErrors, ABadRangeIsRefusedAndABodysExceptionIsPassedOn) {
  Runtime runtime(options_for(Rig::none));
  const auto fail = [](std::uint64_t /*i*/) { throw std::domain_error("from the body"); };
  const auto loop_over = [&](Range indices) {
    return [&, indices] { for_each(runtime, indices, fail); };
  };
  EXPECT_THAT(loop_over({2, 1}), ThrowsMessage<InvalidArgument>(HasSubstr("backwards")));
  EXPECT_THAT(loop_over({0, ~0UL}), ThrowsMessage<InvalidArgument>(HasSubstr("2^59")));
  EXPECT_THAT(loop_over({0, 1}), ThrowsMessage<std::exception>(HasSubstr("from the body")));
}

}  // namespace
}  // namespace yoke::test

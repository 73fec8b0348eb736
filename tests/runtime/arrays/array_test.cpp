// Where an Array's rows stay, and what crosses the link.
#include <atomic>
#include <latch>
#include <numeric>

#include "runtime/arrays/fixture.hpp"
#include "runtime/core/scripted.hpp"
#include "yoke/compact.hpp"
#include "yoke/histogram.hpp"
#include "yoke/matmul.hpp"
#include "yoke/reduce.hpp"
#include "yoke/vote.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;

using Arrays = OnDevice;

TEST_P(Arrays, ThatFitCrossOnceEachWay) {
  PingPong grids(runtime, 100, 200);
  const Report first = grids.step(on_gpu);
  EXPECT_EQ(first.link.to_gpu, (100 + 98) * grids.row_bytes());
  EXPECT_EQ(first.link.from_gpu, 0);
  EXPECT_EQ(moved(grids.step(on_gpu)), 2 * grids.row_bytes()) << "the second grid's edge rows";
  EXPECT_EQ(moved(grids.step(on_gpu)), 0);
  EXPECT_TRUE(grids.right());
  EXPECT_EQ(moved(grids.step(on_gpu)), 0) << "host() keeps the GPU's copy";
  EXPECT_EQ(grids.step(on_cpu).link.from_gpu, 98 * grids.row_bytes());
  EXPECT_TRUE(grids.right());
}

TEST_P(Arrays, ThatAreSplitExchangeOnlyTheirHalos) {
  PingPong grids(runtime, 100, 200);
  for (int step = 0; step < 3; ++step) grids.step({.alpha = 0.5});
  const Report report = grids.step({.alpha = 0.5});
  EXPECT_EQ(report.tasks.cpu, 49);
  EXPECT_EQ(report.link.to_gpu, grids.row_bytes());
  EXPECT_EQ(report.link.from_gpu, grids.row_bytes());
  EXPECT_TRUE(grids.right());
}

TEST_P(Arrays, StreamOnlyWhatIsPastTheBudget) {
  constexpr std::uint64_t row_bytes = 800;
  Runtime limited(with_budget(options_for(GetParam()), 150 * row_bytes));
  PingPong grids(limited, 100, 200);
  for (int step = 0; step < 3; ++step) grids.step(on_gpu);
  const Report report = grids.step(on_gpu);
  EXPECT_NEAR(static_cast<int>(report.link.to_gpu / row_bytes), 27 + 25, 4);
  EXPECT_NEAR(static_cast<int>(report.link.from_gpu / row_bytes), 25, 3);
  EXPECT_TRUE(grids.right());
}

TEST_P(Arrays, MoveOnlyTheRowsThatTheHostAsksFor) {
  PingPong grids(runtime, 100, 200);
  for (int step = 0; step < 2; ++step) grids.step(on_gpu);
  grids.a.edit({40, 41})[7] = grids.from[40 * 200 + 7] = 12345;
  EXPECT_EQ(moved(grids.step(on_gpu)), grids.row_bytes());

  EXPECT_TRUE(std::ranges::equal(grids.a.host({39, 42}), std::span(grids.from).subspan(7800, 600)));
  EXPECT_EQ(grids.step(on_cpu).link.from_gpu, (98 - 3 + 98 - 1) * grids.row_bytes());
  EXPECT_TRUE(grids.right());
  EXPECT_TRUE(grids.a.host({100, 100}).empty());
  EXPECT_THAT(thrown_by<InvalidArgument>([&] { grids.a.edit({99, 101}); }),
              HasSubstr("100 rows has no rows from 99 to 101"));
  EXPECT_THROW(grids.a.host({5, 4}), InvalidArgument);
}

TEST_P(Arrays, AreWrittenBackWhenEvicted) {
  Runtime limited(with_budget(options_for(GetParam()), 2 * 20 * 400));
  PingPong first(limited, 20, 100), second(limited, 20, 100);
  first.step(on_gpu);
  EXPECT_EQ(second.step(on_gpu).link.from_gpu, 18 * first.row_bytes());
  EXPECT_TRUE(first.right() && second.right());
}

TEST_P(Arrays, BorrowMemoryAndLeaveItUpToDate) {
  const Mix mix{30, 70};
  const Cells from = random_cells(2100);
  Cells to(2100), expected(2100);
  mix.plainly(mix.all(), from, expected);
  {
    const auto a = Array<const Cell>::borrow(runtime, from, {30, 70});
    auto b = Array<Cell>::borrow(runtime, to, {30, 70});
    EXPECT_EQ(mix.run(runtime, mix.all(), read(a).halo(1), overwrite(b), on_gpu).link.to_gpu, 8400);
    EXPECT_EQ(to, Cells(2100));
  }
  EXPECT_EQ(to, expected);
}

TEST_P(Arrays, AreUpToDateUnderAnyOtherNameForTheirMemory) {
  const Mix mix{.rows = 30, .cols = 70, .updates = true};
  const Extents shape{30, 70};
  const Cells from = random_cells(2100);
  Cells memory(3000, 1), expected(2100, 1);
  const std::span lent = std::span(memory).subspan(500, 2100);
  auto array = Array<Cell>::borrow(runtime, lent, shape);
  auto twin = Array<Cell>::borrow(runtime, lent, shape);
  const auto step = [&](const Use<Cell>& to, const RunOptions& run) {
    mix.run(runtime, mix.all(), read(from, shape).halo(1), to, run);
    mix.plainly(mix.all(), from, expected);
  };
  for (const RunOptions& run : {on_cpu, on_gpu}) {
    step(update(array), on_gpu);
    EXPECT_EQ(reduce(runtime, memory, {}, run).value.to<std::uint64_t>(),
              std::accumulate(expected.begin(), expected.end(), std::uint64_t{900}));
    step(update(lent, shape), run);
    step(update(array), on_gpu);
    step(update(twin), run);
    step(update(array), on_gpu);
    EXPECT_EQ(contents(twin), expected);
  }
  step(update(array), on_gpu);
  DeviceBuffer<Cell> buffer(runtime, lent.size());
  buffer.upload(lent);
  const Cells uploaded = expected;
  step(update(array), on_gpu);
  buffer.download(lent);
  EXPECT_EQ(contents(array), uploaded);
}

TEST(BorrowedMemory, IsUpToDateForACapturedPointerAndAfterARunThatOutlastsTheArray) {
  Runtime runtime(options_for(Rig::emulated));
  Buffer<Cell> memory(runtime, 2);
  auto array = Array<Cell>::borrow(runtime, memory);
  const auto add = [&] {
    return loop({0, 2}, uses(update(array)), [](std::uint64_t i, Tile<Cell> to) { ++to[i]; });
  };
  runtime.run(add(), on_gpu);
  for_each(runtime, {0, 2}, [cells = memory.data()](std::uint64_t i) { cells[i] *= 10; });
  yoke::Run run = runtime.launch(add(), on_gpu);
  array = {};
  run.finish();
  EXPECT_EQ(memory[1], 11);
}

TEST(ArraysAsTotals, GetWhatASumAddsBesideWhatTheGpuWrote) {
  Runtime runtime(options_for(Rig::emulated));
  Cells memory(8, 1);
  auto array = Array<Cell>::borrow(runtime, memory);
  for (int turn = 0; turn < 2; ++turn) {
    const auto both = [](std::uint64_t i, Tile<Cell> cells, Sum<Cell> sum) {
      cells[i] *= 2;
      sum.add(0, 1);
    };
    for_each(runtime, {0, 8}, uses(update(array), sum_into(memory)), both, on_gpu);
  }
  EXPECT_THAT(contents(array), testing::ElementsAre(28, 4, 4, 4, 4, 4, 4, 4));
}

/// The GPU is lost with the only copy of a borrowed cell.
void lose_borrowed_rows(bool asks) {
  std::atomic<bool> lost{false};
  Runtime runtime(options_for({{.on_step = [&](std::string_view /*step*/) {
    if (lost) throw std::runtime_error("gone");
  }}}));
  Cells memory(1);
  auto array = Array<Cell>::borrow(runtime, memory);
  for_each(
      runtime, {0, 1}, uses(update(array)), [](std::uint64_t, Tile<Cell> to) { ++to[0]; }, on_gpu);
  lost = true;
  if (!asks) return;
  EXPECT_THROW(array.host(), BufferUndefined);
}

TEST(BorrowedRowsThatAreLost, EndTheProgramUnlessItWasTold) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(lose_borrowed_rows(false), "only copy of some rows");
  lose_borrowed_rows(true);
}

TEST_P(Arrays, OutliveTheirRuntime) {
  auto brief = std::make_unique<Runtime>(options_for(GetParam()));
  PingPong grids(*brief, 20, 30);
  grids.step(on_gpu);
  brief.reset();
  EXPECT_TRUE(grids.right());
}

TEST_P(Arrays, ServeTheBuiltInWorkloads) {
  PingPong grids(runtime, 300, 300);
  grids.step(on_gpu);
  Array<Cell>& array = grids.a;
  for (const RunOptions& run :
       {on_gpu, RunOptions{.policy = Policy::dynamic}, RunOptions{}, on_gpu}) {
    for (const Split split : {Split::input, Split::output}) {
      const HistogramOptions options{.bins = 9, .split = split, .task_size = 1000};
      EXPECT_EQ(histogram(runtime, array, options, run).counts,
                reference::histogram(grids.from, options).counts);
    }
    EXPECT_EQ(reduce(runtime, array, {}, run).value.text(), reference::reduce(grids.from).text());
    EXPECT_EQ(vote(runtime, array, {}, run).groups, reference::vote(grids.from));
  }
  EXPECT_EQ(moved(histogram(runtime, array, {}, on_gpu).report), 0);
  EXPECT_EQ(vote(runtime, array, {}, on_gpu).report.link.to_gpu, 0);

  grids.step(on_gpu);
  EXPECT_EQ(reference::reduce(array).text(), reference::reduce(grids.from).text());
  grids.step(on_gpu);
  const CompactOptions drop{.drop = grids.from[400]};
  EXPECT_EQ(compact(runtime, array, drop, {.policy = Policy::dynamic}).kept,
            grids.from.size() - std::erase(grids.to = grids.from, grids.from[400]));
  EXPECT_TRUE(std::ranges::equal(array.host().first(grids.to.size()), grids.to));
}

TEST_P(Arrays, KeepAChainOfProductsOnTheGpu) {
  const MatmulOptions shape{.m = 70, .n = 70, .k = 70, .task_size = 8};
  const Cells cells = random_cells(4900);
  const std::vector<int> factor(cells.begin(), cells.end());
  std::vector<int> square(4900), cube(4900);
  reference::matmul(factor, factor, square, shape);
  reference::matmul(square, factor, cube, shape);
  const Array<int> a = array_of(runtime, factor, {70, 70});
  Array<int> b(runtime, {70, 70}), c(runtime, {70, 70});
  EXPECT_EQ(moved(matmul(runtime, a, a, b, shape, on_gpu)), 4 * 4900);
  EXPECT_EQ(moved(matmul(runtime, b, a, c, shape, on_gpu)), 0);
  EXPECT_EQ(contents(c), cube);
  matmul(runtime, a, b, c, shape, {.alpha = 0.5});
  EXPECT_EQ(contents(c), cube);
}

YOKE_ON_EACH_DEVICE(Arrays);

TEST(ArraysOnTwoGpus, EachKeepsAStretchOfItsOwn) {
  Runtime runtime(with_budget(options_for({{}, {}}), 110 * 800));
  PingPong grids(runtime, 100, 200);
  for (int step = 0; step < 3; ++step) grids.step(on_gpu);
  const Report report = grids.step(on_gpu);
  EXPECT_EQ(report.gpus.at(0).tasks, 49);
  EXPECT_EQ(report.gpus.at(1).tasks, 49);
  EXPECT_EQ(moved(report), 4 * grids.row_bytes());
  EXPECT_TRUE(grids.right());
}

TEST(ArraysOnAFullGpu, ShrinkAndTheRunGoesOn) {
  std::atomic<int> refusals{0};
  Runtime runtime(options_for({{.on_step =
                                    [&](std::string_view step) {
                                      if (step == "allocate" && refusals-- > 0)
                                        throw std::bad_alloc();
                                    },
                                .memory_bytes = 150 * 800}}));
  for (const int refused : {0, 1, 3, 1'000'000}) {
    refusals = refused;
    PingPong grids(runtime, 100, 200);
    for (int step = 0; step < 3; ++step) EXPECT_EQ(grids.step(on_gpu).tasks.gpu, 98);
    const std::uint64_t bytes = moved(grids.step(on_gpu));
    EXPECT_EQ(bytes < 100 * grids.row_bytes(), refused < 1'000'000) << refused << ": " << bytes;
    EXPECT_TRUE(grids.right());
  }
}

TEST(ArraysOnAFullGpu, GiveWayToADeviceBuffer) {
  Runtime runtime(options_for({{.memory_bytes = 200 * 800}}));
  PingPong grids(runtime, 100, 200);
  grids.step(on_gpu);
  const DeviceBuffer<char> buffer(runtime, 150 * 800);
  EXPECT_THAT(thrown_by<GpuError>([&] { return DeviceBuffer<char>(runtime, 51 * 800); }),
              HasSubstr("out of memory"));
  grids.step(on_gpu);
  EXPECT_TRUE(grids.right());
}

TEST(GpuArraysLarge, ShrinkToWhatAProgramHasLeftFree) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  std::vector<DeviceBuffer<char>> hogs;
  for (const std::size_t size : {std::size_t{4} << 30, std::size_t{2} << 20}) {
    EXPECT_THROW(while (true) hogs.emplace_back(runtime, size), GpuError);
  }
  hogs.resize(hogs.size() - 8);
  PingPong grids(runtime, 3000, 3000);
  for (int step = 0; step < 2; ++step) EXPECT_GT(grids.step(on_gpu).link.from_gpu, 0);
  hogs.clear();
  for (int step = 0; step < 2; ++step) grids.step(on_gpu);
  EXPECT_EQ(moved(grids.step(on_gpu)), 0);
  EXPECT_TRUE(grids.right());
}

/// The GPU has the only copy of one grid, and then fails for good in `lose`.
void expect_loss_is_told(Runtime& runtime, const std::function<void(PingPong&)>& lose) {
  PingPong grids(runtime, 50, 60);
  grids.step(on_gpu);
  EXPECT_THROW(lose(grids), Error);
  EXPECT_THAT(thrown_by<BufferUndefined>([&] { grids.a.host(); }), HasSubstr("only copy"));
  EXPECT_THROW(grids.a.edit(), BufferUndefined);
  EXPECT_THROW(reduce(runtime, grids.a, {}, on_cpu), BufferUndefined);

  // It is whole again once it has been overwritten.
  const Mix mix{50, 60};
  const Cells source = random_cells(3000);
  mix.run(runtime, mix.all(), read(source, {50, 60}).halo(1), overwrite(grids.a), on_cpu);
  mix.plainly(mix.all(), source, grids.from);
  EXPECT_EQ(contents(grids.a), grids.from);
}

TEST(ArraysOnALostGpu, AreUndefinedAndNeverStale) {
  std::atomic<bool> lost{false};
  Runtime runtime(options_for({{.on_step = [&](std::string_view /*step*/) {
    if (lost) throw std::runtime_error("gone");
  }}}));
  expect_loss_is_told(runtime, [&](PingPong& grids) {
    lost = true;
    grids.step({.policy = Policy::dynamic});
  });
}

[[noreturn]] void lose_a_real_gpu() {
  {
    Runtime runtime;
    expect_loss_is_told(runtime, [](PingPong& grids) {
      grids.mix.traps = true;
      grids.step(on_gpu);
    });
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the runtime's threads have ended
  std::exit(testing::Test::HasFailure() ? 1 : 0);
}

TEST(GpuArraysFault, AreUndefinedAndNeverStale) {
  Runtime runtime;
  YOKE_REQUIRE_GPU(runtime);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(lose_a_real_gpu(), testing::ExitedWithCode(0), "");
}

TEST(ArraysInUse, AViewNeverHandsOutRowsThatAGpuIsUpdating) {
  Runtime runtime(options_for(Rig::emulated));
  Array<Cell> array(runtime, 1);
  Scripted job{{.tasks = 1, .uses = {update(array)}},
               [](const Claim& claim) { ++*claim.data<Cell>(0); }};
  runtime.run(job, on_gpu);
  yoke::Run run = runtime.launch(job, on_gpu);
  EXPECT_THROW(static_cast<void>(View(array).as<Cell>()), InvalidArgument);
  run.finish();

  const MutableView view = array;
  Scripted by_pointer{{.tasks = 1, .shared = {view.bytes()}},
                      [&](const Claim&) { ++view.as<Cell>()[0]; }};
  runtime.run(by_pointer);
  EXPECT_EQ(View(array).as<Cell>()[0], 3);
}

TEST(ArraysInUse, MayBeReadByManyOrWrittenByOne) {
  Runtime runtime(options_for(Rig::none));
  Array<Cell> array(runtime, 10);
  struct Holder {
    Access use;
    std::latch release{1};
    [[nodiscard]] Plan plan() const { return {.tasks = 1, .uses = {use}}; }
    void cpu(const Claim& /*claim*/) const { release.wait(); }
  };
  for (const bool writes : {false, true}) {
    Holder holder{writes ? Access(update(array)) : Access(read(array))};
    yoke::Run run = runtime.launch(holder);
    EXPECT_THAT(thrown_by<InvalidArgument>([&] { array.edit(); }), HasSubstr("has not finished"));
    EXPECT_TRUE(writes ||
                !thrown_by<InvalidArgument>([&] { return MutableView(array).as<Cell>(); }).empty());
    if (writes) {
      EXPECT_THROW(array.host(), InvalidArgument);
      EXPECT_THROW(reduce(runtime, array), InvalidArgument);
    } else {
      EXPECT_EQ(reduce(runtime, array).value.text(), std::to_string(array.host()[0]));
    }
    holder.release.count_down();
    run.finish();
    EXPECT_NO_THROW(array.edit());
  }
}

}  // namespace
}  // namespace yoke::test

// Loops that declare what they touch.
#include <atomic>
#include <numeric>

#include "runtime/arrays/fixture.hpp"

namespace yoke::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using Grids = OnDevice;

TEST_P(Grids, AStencilGivesTheSameBitsUnderEveryPolicyAndBudget) {
  constexpr std::uint64_t rows = 150, cols = 333, steps = 5;
  Random random(4);
  std::vector<float> start(rows * cols);
  for (float& cell : start) cell = static_cast<float>(random.real());
  std::vector<float> expected = start, next = start;
  for (std::uint64_t step = 0; step < steps; ++step, std::swap(expected, next)) {
    for (std::uint64_t at = cols; at < (rows - 1) * cols; ++at) {
      if (at % cols == 0 || at % cols == cols - 1) continue;
      next[at] = 0.25F * ((expected[at - 1] + expected[at + 1]) +
                          (expected[at - cols] + expected[at + cols]));
    }
  }
  for (const std::uint64_t quarters : {8, 3, 1, 0}) {
    Runtime limited(
        with_budget(options_for(GetParam()), rows * cols * sizeof(float) / 2 * quarters));
    for (const RunOptions& run : every_way_to_share()) {
      Array<float> a = array_of(limited, start, {rows, cols}),
                   b = array_of(limited, start, {rows, cols});
      for (std::uint64_t step = 0; step < steps; ++step, std::swap(a, b))
        smooth(limited, a, b, run);
      ASSERT_TRUE(contents(a) == expected)
          << name(run.policy) << " with " << quarters << " quarters";
    }
  }
}

TEST_P(Grids, PlainVectorsGoInAndComeOutAndKeepTheCellsOutsideTheGrid) {
  // Narrow and wide rows, and vectors small and large enough to be pinned.
  for (const Mix mix : {Mix{40, 9}, Mix{40, 300}, Mix{quick() ? 300U : 5000U, 1001}}) {
    const Extents shape{mix.rows, mix.cols};
    const Cells from = random_cells(shape.size());
    const Grid grid{{2, mix.rows - 3}, {1, mix.cols - 2}};
    Cells expected = random_cells(shape.size(), 2);
    const Cells before = expected;
    mix.plainly(grid, from, expected);
    for (const RunOptions& run : every_way_to_share()) {
      Cells to = before;
      mix.run(runtime, grid, read(from, shape).halo(1), write(to, shape), run);
      ASSERT_TRUE(to == expected) << name(run.policy) << " on " << mix.rows << " by " << mix.cols;
    }
  }
}

TEST_P(Grids, AWriteKeepsWhatItSkipsAndMaySetItsWalls) {
  const Extents shape{300, 512};
  const Cells before = random_cells(shape.size());
  Cells expected = before;
  for (std::uint64_t at = 0; at < expected.size(); ++at) {
    if (at % 2 == 1) expected[at] = 1;
    if (at % 512 == 0 || at % 512 == 511) expected[at] = 2;
  }
  for (const std::uint64_t budget : {1 << 20, 200'000, 0}) {
    Runtime limited(with_budget(options_for(GetParam()), budget));
    for (const RunOptions& run : every_way_to_share()) {
      Cells plain = before;
      Array<Cell> array = array_of(limited, before, shape);
      mark_odd_cells_and_walls(limited, shape, write(plain, shape), run);
      mark_odd_cells_and_walls(limited, shape, write(array), run);
      ASSERT_TRUE(plain == expected && contents(array) == expected) << name(run.policy) << budget;
    }
  }
}

TEST_P(Grids, AnOverwriteSendsNoOldRowsUnlessTheGridLeavesCellsOut) {
  const Mix mix{.rows = 40, .cols = 100, .reach = 0};
  const Extents shape{mix.rows, mix.cols};
  const Cells from = random_cells(shape.size());
  for (const bool all : {true, false}) {
    const Grid grid{{0, 40}, {all ? 0 : 1, 100}};
    Cells to = random_cells(shape.size(), 2), expected = to;
    mix.plainly(grid, from, expected);
    EXPECT_EQ(mix.run(runtime, grid, read(from, shape), overwrite(to, shape), on_gpu).link.to_gpu,
              (all ? 1 : 2) * shape.size() * sizeof(Cell));
    EXPECT_TRUE(to == expected);
  }
}

struct StagingCount : Observer {
  void on_activity(const Activity& activity) override {
    if (activity.kind == Activity::Kind::staging) tasks += activity.tasks.size();
  }
  std::atomic<std::uint64_t> tasks{0};
};

TEST_P(Grids, ALoopStreamsFromAReaderAndStagesALargeVector) {
  for (const Mix mix : {Mix{1500, 701}, Mix{quick() ? 9U : 2100U, 4099}}) {
    const Extents shape{mix.rows, mix.cols};
    const Cells from = random_cells(shape.size());
    Cells expected(shape.size());
    mix.plainly(mix.all(), from, expected);
    std::atomic<std::uint64_t> longest{0};
    const InputReader reader = [&](std::uint64_t offset, std::span<std::byte> to) {
      std::ranges::copy(std::as_bytes(std::span(from)).subspan(offset, to.size()), to.begin());
      longest = std::max<std::uint64_t>(longest, to.size());
    };
    const bool streams = mix.cols == 701;
    const Use<const Cell> rows = read(from, shape).halo(1);
    for (const RunOptions& run : every_way_to_share()) {
      Array<Cell> to(runtime, shape);
      StagingCount staging;
      RunOptions traced = run;
      traced.observers = {&staging};
      const Report report =
          mix.run(runtime, mix.all(), streams ? rows.from(reader) : rows, overwrite(to), traced);
      ASSERT_TRUE(contents(to) == expected) << name(run.policy) << ", " << mix.cols;
      if (report.tasks.gpu == 0 || (quick() && !streams)) continue;
      EXPECT_EQ(staging.tasks, report.tasks.gpu);
    }
    EXPECT_LT(longest, 2 << 20);
  }
}

TEST_P(Grids, ABoxInThreeDimensionsIsWrittenAndNothingAroundIt) {
  const Extents shape{11, 6, 400};
  for (const Grid<3> grid : {Grid{{1, 10}, {2, 5}, {33, 399}}, Grid{{0, 11}, {1, 2}, {0, 400}},
                             Grid{{3, 8}, {0, 6}, {5, 8}}, Grid{{0, 11}, {2, 2}, {0, 400}}}) {
    Cells expected(shape.size(), 7);
    const auto [zs, ys, xs] = grid.axes;
    for (std::uint64_t at = 0; at < zs.size() * ys.size() * xs.size(); ++at) {
      const std::uint64_t z = zs.begin + at / xs.size() / ys.size(),
                          y = ys.begin + at / xs.size() % ys.size(), x = xs.begin + at % xs.size();
      expected[(z * 6 + y) * 400 + x] = static_cast<Cell>(1000000 * z + 1000 * y + x);
    }
    for (const RunOptions& run : every_way_to_share()) {
      Cells plain(shape.size(), 7);
      Array<Cell> array = array_of(runtime, plain, shape);
      EXPECT_EQ(number_cells(runtime, grid, write(plain, shape), run),
                zs.size() * ys.size() * xs.size());
      number_cells(runtime, grid, write(array), run);
      ASSERT_TRUE(plain == expected && contents(array) == expected) << name(run.policy);
    }
  }
}

TEST_P(Grids, OneArrayMayBeReadAndWrittenRowForRow) {
  const Mix mix{.rows = 50, .cols = 1, .reach = 0};
  for (const RunOptions& run : every_way_to_share()) {
    Cells expected = random_cells(50);
    Array<Cell> array = array_of(runtime, expected, {50, 1});
    mix.plainly(mix.all(), Cells(expected), expected);
    mix.run(runtime, mix.all(), read(array), write(array), run);
    EXPECT_EQ(contents(array), expected);
  }
}

TEST_P(Grids, SumsAddToTheCallersTotalsWhateverTheirSize) {
  Cells values = random_cells(30'001);
  for (const std::size_t bins : {1, 1000, 20'000}) {
    std::vector<std::int64_t> expected(bins, -5);
    std::array<double, 2> expected_halves{};
    for (const Cell value : values) {
      ++expected[value % bins];
      expected_halves.at(value % 2) += value / 2.0;
    }
    for (const RunOptions& run : every_way_to_share()) {
      std::vector<std::int64_t> counts(bins, -5);
      std::array<double, 2> halves{};
      count_values(runtime, values, counts, halves, run);
      ASSERT_TRUE(counts == expected && halves == expected_halves) << name(run.policy) << bins;
    }
  }
}

TEST_P(Grids, AValueOfManyKilobytesIsReduced) {
  ResidueCounts expected{};
  for (std::uint64_t i = 4000; i < 4700; ++i) ++expected.at(i % expected.size());
  for (const bool declared : {false, true}) {
    EXPECT_TRUE(count_residues(runtime, {4000, 4700}, declared, {.alpha = 0.2}) == expected);
  }
}

TEST_P(Grids, AMapGivesEachTaskItsOwnStretchOfAnyLength) {
  Random random(5);
  Cells starts{0};
  while (starts.size() <= 500) {
    starts.push_back(starts.back() +
                     static_cast<Cell>(random.between(0, random.one_in(50) ? 3000 : 3)));
  }
  const Cells values = random_cells(starts.back());
  Cells expected;
  for (std::size_t row = 0; row < 500; ++row) {
    expected.push_back(
        std::accumulate(values.begin() + starts[row], values.begin() + starts[row + 1], Cell{0}));
  }
  for (const std::uint64_t budget : {1 << 20, 30'000, 0}) {
    Runtime limited(with_budget(options_for(GetParam()), budget));
    const Array<Cell> at = array_of(limited, starts, starts.size()),
                      in = array_of(limited, values, values.size());
    for (const RunOptions& run : every_way_to_share()) {
      Array<Cell> sums(limited, 500);
      sum_stretches(limited, at, in, sums, run);
      ASSERT_EQ(contents(sums), expected);
    }
  }
}

YOKE_ON_EACH_DEVICE(Grids);

TEST(WrongUse, IsRefusedWithItsCauseBeforeAnyDataChanges) {
  Runtime runtime(options_for(Rig::emulated));
  Runtime other(options_for(Rig::emulated));
  PingPong grids(runtime, 8, 6);
  Array<Cell>& a = grids.a;
  Array<Cell>& b = grids.b;
  const Array<Cell> foreign(other, {8, 6});
  const Array<Cell> narrow(runtime, {8, 5});
  const Cells flat(48);
  const auto refusal = [&](Grid<2> grid, const Use<const Cell>& from, const Use<Cell>& to) {
    return thrown_by<InvalidArgument>([&] { grids.mix.run(runtime, grid, from, to, on_gpu); });
  };
  const Grid<2> all = grids.mix.all();
  EXPECT_THAT(refusal({{0, 9}, {0, 6}}, read_all(a), write(b)),
              AllOf(HasSubstr("outside array 1"), HasSubstr("axis 0 runs from 0 to 9")));
  EXPECT_THAT(refusal(all, read(narrow), write(b)),
              AllOf(HasSubstr("outside array 0"), HasSubstr("axis 1")));
  EXPECT_THAT(refusal({{0, 8}, {3, 2}}, read(a), write(b)), HasSubstr("backwards"));
  EXPECT_THAT(refusal(all, read(a).halo(1), write(a)), HasSubstr("read with a halo"));
  EXPECT_THAT(refusal(all, read_all(a), update(a)), HasSubstr("outside a task's own rows"));
  EXPECT_THAT(refusal(all, read(a), update(b).halo(1)), HasSubstr("cannot have a halo"));
  EXPECT_THAT(refusal(all, read_all(a).halo(1), write(b)), HasSubstr("no halo"));
  EXPECT_THAT(refusal(all, read(foreign), write(b)), HasSubstr("another runtime"));
  EXPECT_THAT(refusal(all, read(flat), write(b)), HasSubstr("give it a shape"));
  EXPECT_THAT(refusal(all, read(flat, {8, 7}), write(b)), HasSubstr("has 48 elements"));
  EXPECT_THAT(refusal(all, read(a).rows([](Range rows) { return Range{rows.begin, rows.end + 1}; }),
                      write(b)),
              HasSubstr("gives rows 0 to 9"));
  EXPECT_THAT(refusal(all, read(a), update(b).rows([](Range rows) {
                return Range{rows.begin / 2, (rows.end + 1) / 2};
              })),
              HasSubstr("gives task 1 a row that an earlier task has"));
  EXPECT_THAT(refusal(all, read(a.host(), {8, 6}), write(a)), HasSubstr("apart from its Array"));
  EXPECT_THAT(refusal(all, read(a), write(b).from([](std::uint64_t, std::span<std::byte>) {})),
              HasSubstr("needs its data in memory"));
  EXPECT_TRUE(grids.right());

  Cells memory(10);
  EXPECT_THROW(Array<Cell>::borrow(runtime, memory, {3, 3}), InvalidArgument);
  EXPECT_THROW(Array<Cell>(runtime, {-1, 0}), InvalidArgument);
  EXPECT_THROW(Array<Cell>(runtime, {1ULL << 40, 1ULL << 40}), InvalidArgument);
}

}  // namespace
}  // namespace yoke::test

// What solvers declare, in loops that run one by one.
#include <cstring>
#include <numeric>

#include "runtime/arrays/fixture.hpp"
#include "runtime/chains/programs.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using SolverLoops = OnDevice;

TEST_P(SolverLoops, GoRoundAPeriodicEdgeHoweverMuchFits) {
  for (const Blend blend : {Blend{.rows = 90, .cols = 300, .reach = {2, 0}, .periodic = true},
                            Blend{.rows = 3, .cols = 5000, .reach = {3, 1}, .periodic = true}}) {
    const Extents shape{blend.rows, blend.cols};
    for (const std::uint64_t quarters : {8, 3, 0}) {
      Runtime limited(with_budget(options_for(GetParam()), shape.size() * 2 * quarters));
      for (const RunOptions& run : ways_with_launches()) {
        Cells from = random_cells(shape.size()), to(shape.size());
        Array<Cell> a = array_of(limited, from, shape), b(limited, shape);
        for (int step = 0; step < 4; ++step, std::swap(a, b), std::swap(from, to)) {
          blend.run(limited, blend.all(), blend.declared(read(a)), read(a).halo(1), write(b), run);
          blend.plainly(blend.all(), from, from, to);
        }
        ASSERT_TRUE(contents(a) == from) << name(run.policy) << " with " << quarters << " quarters";
      }
    }
  }
}

TEST_P(SolverLoops, GoRoundAVectorOrWhatAReaderGives) {
  const Blend blend{.rows = quick() ? 50U : 9000U, .cols = 1000, .periodic = true};
  const Extents shape{blend.rows, blend.cols};
  const Cells from = random_cells(shape.size());
  Cells expected(shape.size());
  blend.plainly(blend.all(), from, from, expected);
  const auto plain = blend.declared(read(from, shape));
  const auto streamed = plain.from([&](std::uint64_t offset, std::span<std::byte> into) {
    std::ranges::copy(std::as_bytes(std::span(from)).subspan(offset, into.size()), into.begin());
  });
  for (const RunOptions& run : {on_cpu, on_gpu, RunOptions{.alpha = 0.5}}) {
    for (const auto& first : {plain, streamed}) {
      Cells to(shape.size());
      blend.run(runtime, blend.all(), first, read(from, shape), overwrite(to, shape), run);
      ASSERT_TRUE(to == expected) << name(run.policy);
    }
  }
}

TEST_P(SolverLoops, SweepRedAndBlackInPlace) {
  const Extents shape{200, 300};
  const Cells other = random_cells(shape.size(), 3);
  for (const std::uint64_t quarters : {8, 2, 0}) {
    Runtime limited(with_budget(options_for(GetParam()), shape.size() * quarters));
    // Rows cross whole, so a race detector would see a copy take cells that its task does not read,
    // while another task sets them. Only rows that stay put are spared that.
    const std::vector in_place = quarters == 8 ? std::vector{on_cpu, on_gpu} : std::vector{on_cpu};
    for (const RunOptions& run : quick() ? in_place : every_way_to_share()) {
      Cells plain = random_cells(shape.size());
      Array<Cell> a = array_of(limited, plain, shape);
      for (std::uint64_t sweep = 0; sweep < 8; ++sweep) {
        const Blend blend{.rows = 200, .cols = 300, .updates = true, .colour = sweep % 2};
        blend.run(limited, blend.all(), blend.declared(read(a)), read(other, shape), update(a),
                  run);
        blend.plainly(blend.all(), plain, other, plain);
      }
      ASSERT_TRUE(contents(a) == plain) << name(run.policy) << " with " << quarters << " quarters";
    }
  }
}

TEST_P(SolverLoops, DivideALaterAxisWhereTheFirstIsShort) {
  Runtime limited(with_budget(options_for(GetParam()), 300'000));
  for (Runtime* on : {&runtime, &limited}) {
    for (const Extents shape : {Extents{3, 7, 100, 101}, Extents{3, 2, 1, 35'001}}) {
      Cells places(shape.size());
      std::iota(places.begin(), places.end(), 0);
      Array<Cell> array(*on, shape);
      for (const RunOptions& run : every_way_to_share()) {
        std::ranges::fill(array.edit(), 0);
        const Grid grid{{0, shape[0]}, {0, shape[1]}, {0, shape[2]}, {0, shape[3]}};
        const auto [cells, report] = number_places(*on, grid, array, run);
        EXPECT_EQ(report.tasks.total, 12);
        EXPECT_EQ(report.tasks.gpu % 4, 0) << "a GPU has whole rows";
        EXPECT_EQ(cells, shape.size());
        ASSERT_TRUE(contents(array) == places) << name(run.policy);
      }
    }
  }
}

TEST_P(SolverLoops, WriteABoxOnFourAxesAndNothingAroundIt) {
  for (const RunOptions& run : every_way_to_share()) {
    Array<Cell> array(runtime, {6, 5, 4, 300});
    EXPECT_EQ(number_places(runtime, {{1, 5}, {2, 4}, {1, 4}, {7, 290}}, array, run).value,
              4 * 2 * 3 * 283);
    const Cells cells = contents(array);
    for (Cell at = 0; at < cells.size(); ++at) {
      const Cell w = at / 6000, z = at / 1200 % 5, y = at / 300 % 4, x = at % 300;
      const bool inside = w >= 1 && w < 5 && z >= 2 && z < 4 && y >= 1 && x >= 7 && x < 290;
      ASSERT_EQ(cells[at], inside ? at : 0) << name(run.policy);
    }
  }
}

YOKE_ON_EACH_DEVICE(SolverLoops);

TEST(DividedRows, AreOverwrittenOnTheCpuWithoutFetchingThem) {
  Runtime runtime(options_for(Rig::emulated));
  Array<Cell> array(runtime, {2, 4, 100, 100});
  const Grid grid{{0, 2}, {0, 4}, {0, 100}, {0, 100}};
  const Blend spoil{.rows = 2, .cols = 40'000};
  const Cells zeros(array.size());
  const auto input = read(zeros, {2, 40'000}).halo(1);
  spoil.run(runtime, spoil.all(), input, input, overwrite(array, {2, 40'000}), on_gpu);
  const Report report = number_places(runtime, grid, array, on_cpu).report;
  EXPECT_GT(report.tasks.cpu, 2);
  EXPECT_EQ(moved(report), 0);
  EXPECT_EQ(array.host().back(), array.size() - 1);
}

TEST(StaggeredArrays, KeepTheirElementsAlignment) {
  struct alignas(1024) Page {
    Cell first;
  };
  Runtime runtime({.devices = Devices::none()});
  for (int turn = 0; turn < 4; ++turn)
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Array<Page>(runtime, 100).host().data()) % 1024, 0);
}

TEST(WrongSolverLoops, AreRefusedWithTheirCause) {
  Runtime runtime(options_for(Rig::emulated));
  Array<Cell> a(runtime, {4, 6}), b(runtime, {4, 6}), c(runtime, {4, 6});
  const Blend blend{4, 6};
  const auto expect_refusal = [&](const Use<const Cell>& first, const Use<const Cell>& second,
                                  const Use<Cell>& to, const char* cause) {
    EXPECT_THAT([&] { blend.run(runtime, blend.all(), first, second, to, {}); },
                ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  };
  expect_refusal(read(a).halo(5).periodic(), read(c), write(b), "too few for a periodic halo of 5");
  expect_refusal(read(a).halo(1), read(c), write(b).periodic(), "only a loop's read");
  expect_refusal(read_all(a).periodic(), read(c), write(b), "only a loop's read");
  expect_refusal(read(b).halo(1).periodic(), read(c), write(b), "declare the read unwritten()");
  expect_refusal(read(a).halo(1).periodic(), read(b), write(b), "name that array once");
  expect_refusal(read(a).halo(1), read(c), update(b).unwritten(), "name it again");

  Chain chain(runtime, {.policy = Policy::dynamic, .launch = Launch::resident});
  EXPECT_THAT(
      [&] { blend.queue(chain, blend.all(), read(a).halo(1).periodic(), read(c), write(b)); },
      ThrowsMessage<Unsupported>(HasSubstr("persistent kernel")));
  EXPECT_EQ(chain.finish().parts, 0);

  Array<Cell> wide(runtime, {1, 1, 1, 1 << 21});
  EXPECT_THAT([&] { number_places(runtime, {{0, 1}, {0, 1}, {0, 1}, {0, 1}}, wide, {}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("2^21 elements or more")));
}

}  // namespace
}  // namespace yoke::test

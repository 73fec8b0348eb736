// Which sides run a chain's loops, and what crosses the link.
#include <atomic>
#include <thread>

#include "runtime/arrays/fixture.hpp"
#include "runtime/chains/programs.hpp"
#include "yoke/stats.hpp"
#include "yoke/trace.hpp"

namespace yoke::test {
namespace {

/// Two Arrays that take turns as a step's input, and a plain copy of each.
struct Steps {
  Steps(Runtime& runtime, std::uint64_t rows, std::uint64_t cols)
      : blend{rows, cols},
        from(random_cells(rows * cols)),
        to(random_cells(rows * cols, 2)),
        a(array_of(runtime, from, {rows, cols})),
        b(array_of(runtime, to, {rows, cols})) {}

  void queue(Chain& chain, int count) {
    for (int step = 0; step < count; ++step) {
      ++blend.salt;
      blend.queue(chain, blend.all(), blend.declared(read(a)), read(a), write(b));
      blend.plainly(blend.all(), from, from, to);
      std::swap(a, b);
      std::swap(from, to);
    }
  }
  [[nodiscard]] bool right() const { return contents(a) == from && contents(b) == to; }
  [[nodiscard]] std::uint64_t bytes() const { return 2 * a.size() * sizeof(Cell); }

  Blend blend;
  Cells from;
  Cells to;
  Array<Cell> a;
  Array<Cell> b;
};

using Chains = OnDevice;

TEST_P(Chains, ThatFitAreOnePartAndMoveEachRowOnce) {
  Steps steps(runtime, 100, 200);
  Chain chain(runtime, on_gpu);
  steps.queue(chain, 300);
  const Report report = chain.finish();
  EXPECT_EQ(report.parts, 1);
  EXPECT_EQ(moved(report), steps.bytes());
  EXPECT_TRUE(steps.right());
}

TEST_P(Chains, OfManyShortKernelsGiveEachItsOwnBodyGridAndValue) {
  Steps steps(runtime, 9, 40);
  Chain chain(runtime, on_gpu);
  std::vector<std::pair<Pending<std::uint64_t>, std::uint64_t>> sums;
  // Seven loops come round, which does not divide a batch of launches.
  for (std::uint64_t turn = 0; turn < 111; ++turn) {
    steps.queue(chain, 6);
    const Grid grid{{turn % 9, 9}, {0, 1 + turn % 40}};
    sums.emplace_back(steps.blend.queue_and_sum(chain, grid, read(steps.a).halo(1), read(steps.a),
                                                write(steps.b)),
                      100 + steps.blend.plainly(grid, steps.from, steps.from, steps.to));
  }
  EXPECT_EQ(chain.finish().parts, 1);
  for (const auto& [pending, sum] : sums) EXPECT_EQ(pending.get(), sum);
  EXPECT_TRUE(steps.right());
}

TEST_P(Chains, ThatDoNotFitCrossTheLinkOnceForManySteps) {
  Runtime limited(with_budget(options_for(GetParam()), 100'000));
  Steps steps(limited, 2000, 100);
  Chain chain(limited, on_gpu);
  steps.queue(chain, 30);
  const Report report = chain.finish();
  EXPECT_EQ(report.parts, 1);
  EXPECT_EQ(report.link.to_gpu, steps.bytes());
  EXPECT_EQ(report.link.from_gpu, report.link.to_gpu);
  EXPECT_TRUE(steps.right());
}

TEST_P(Chains, SlideAWindowRoundItsRingManyTimes) {
  // More than a run's buffers may take, or than the emulated GPU has.
  const bool is_real = GetParam() == Rig::gpu;
  const std::uint64_t cols = is_real ? 9001 : 1001;
  Runtime small(is_real ? with_budget(options_for(Rig::gpu), 0)
                        : options_for({{.memory_bytes = 600'000}}));
  for (const bool periodic : {false, true}) {
    Steps steps(small, is_real ? 1500 : 400, cols);
    steps.blend.periodic = periodic;
    Chain chain(small, on_gpu);
    steps.queue(chain, is_real || quick() ? 6 : 20);
    const Report report = chain.finish();
    EXPECT_GT(report.tasks.gpu, 10);
    EXPECT_LT(report.link.to_gpu, 3 * steps.bytes());
    EXPECT_TRUE(steps.right());
  }
}

TEST_P(Chains, SweepBandsOfRowsThatAreTooLargeForACache) {
  for (const bool periodic : {false, true}) {
    Steps steps(runtime, quick() ? 40 : 100, 13'001);
    steps.blend.periodic = periodic;
    steps.blend.is_local = true;
    Chain chain(runtime, on_cpu);
    steps.queue(chain, quick() ? 4 : 20);
    EXPECT_LT(chain.finish().parts, quick() ? 4 : 10);
    EXPECT_TRUE(steps.right());
  }
}

TEST_P(Chains, CopyGhostRowsWithinAnArrayAndStayOnePart) {
  Steps steps(runtime, 50, 70);
  Chain chain(runtime, on_gpu);
  for (int step = 0; step < 10; ++step) {
    steps.queue(chain, 1);
    queue_ghost_rows(chain, steps.a);
    std::copy_n(&steps.from[48 * 70], 70, steps.from.begin());
    std::copy_n(&steps.from[70], 70, &steps.from[49 * 70]);
  }
  EXPECT_EQ(chain.finish().parts, 1);
  EXPECT_TRUE(steps.right());
}

TEST_P(Chains, MayReadOneArrayBothWholeAndByRows) {
  Runtime no_room(with_budget(options_for(GetParam()), 0));
  for (const RunOptions& options : {on_cpu, on_gpu}) {
    Steps steps(no_room, 400, 50);
    const Blend blend{
        .rows = 400, .cols = 50, .reach = {1, 200}, .updates = true, .periodic = true};
    const Grid later{{200, 400}, {0, 50}};
    Chain chain(no_room, options);
    for (int loop = 0; loop < 3; ++loop) {
      blend.queue(chain, later, blend.declared(read(steps.a)), read_all(steps.a), update(steps.b));
      blend.plainly(later, steps.from, steps.from, steps.to);
    }
    EXPECT_TRUE(steps.right()) << name(options.policy);
  }
}

TEST_P(Chains, ThatAreShortAndNearlyFitKeepTheirRowsResident) {
  Runtime limited(with_budget(options_for(GetParam()), 180 * 800));
  Steps steps(limited, 100, 200);
  for (int turn = 0; turn < 3; ++turn) {
    Chain chain(limited, on_gpu);
    steps.queue(chain, 2);
    const Report report = chain.finish();
    EXPECT_TRUE(turn == 0 || moved(report) < steps.bytes()) << moved(report);
  }
  EXPECT_TRUE(steps.right());
}

TEST_P(Chains, TakeArraysOfAnyNumberOfAxes) {
  Runtime limited(with_budget(options_for(GetParam()), 50'000));
  for (Runtime* on : {&runtime, &limited}) {
    for (const RunOptions& options : ways_with_launches()) {
      for (const Extents shape : {Extents{90'001}, Extents{150, 9, 70}, Extents{60, 3, 5, 7}}) {
        Cells from = random_cells(shape.size()), to(shape.size());
        Array<Cell> a = array_of(*on, from, shape), b(*on, shape);
        const std::uint64_t row = shape.row_size();
        Chain chain(*on, options);
        for (int step = 0; step < 9; ++step) {
          queue_ring_step(chain, a, b);
          for (std::uint64_t at = 0, size = from.size(); at < size; ++at)
            to[at] = 3 * from[(at + size - row) % size] + from[(at + row) % size];
          std::swap(a, b);
          std::swap(from, to);
        }
        EXPECT_TRUE(contents(a) == from) << name(options.policy) << ", " << shape.rank() << " axes";
      }
    }
  }
}

TEST_P(Chains, AreOneRegionForTheStatsAndTheTrace) {
  Runtime limited(with_budget(options_for(GetParam()), 100'000));
  Steps steps(limited, 1000, 100);
  std::vector<StatsDump> dumps;
  Stats stats({.sinks = {[&](const StatsDump& dump) { dumps.push_back(dump); }}});
  Trace trace;
  Chain chain(limited, {.policy = Policy::dynamic, .observers = {&stats, &trace}});
  steps.queue(chain, 12);
  EXPECT_TRUE(steps.right());
  steps.queue(chain, 12);
  EXPECT_TRUE(dumps.empty());
  const Report report = chain.finish();
  ASSERT_EQ(dumps.size(), 1);
  EXPECT_EQ(dumps[0].at("yoke.roi.complete"), 1);
  EXPECT_EQ(dumps[0].at("yoke.link.to_gpu"), report.link.to_gpu);
  ASSERT_EQ(trace.runs().size(), 1);
  EXPECT_FALSE(trace.runs()[0].transfers.empty());
  EXPECT_GT(std::min(report.tasks.cpu, report.tasks.gpu), 0);
}

YOKE_ON_EACH_DEVICE(Chains);

TEST(ChainsOnTwoGpus, ExchangeOnlyTheSeam) {
  Runtime runtime(with_budget(options_for({{}, {}}), 1200 * 400));
  Steps steps(runtime, 1000, 100);
  for (int turn = 0; turn < 3; ++turn) {
    Chain chain(runtime, on_gpu);
    steps.queue(chain, 10);
    const Report report = chain.finish();
    EXPECT_EQ(report.gpus.size(), 2);
    EXPECT_TRUE(turn < 2 || moved(report) < steps.bytes() / 10) << moved(report);
  }
  EXPECT_TRUE(steps.right());
}

TEST(ChainsOnManyThreads, ShareTwoGpusAndAnArrayThatTheyOnlyRead) {
  Runtime runtime(options_for({{}, {}}));
  const Blend blend{.rows = 200, .cols = 50, .updates = true};
  const Cells shared_cells = random_cells(10'000);
  const Array<Cell> shared = array_of(runtime, shared_cells, {200, 50});
  const auto work = [&](const RunOptions& options) {
    Array<Cell> own(runtime, {200, 50});
    Cells plain(10'000);
    Chain chain(runtime, options);
    for (int step = 0; step < 60; ++step) {
      blend.queue(chain, blend.all(), read(shared).halo(1), read(shared), update(own));
      blend.plainly(blend.all(), shared_cells, shared_cells, plain);
      EXPECT_TRUE(step % 7 != 0 || contents(own) == plain);
    }
  };
  const std::array threads{std::jthread(work, on_gpu), std::jthread(work, on_cpu),
                           std::jthread(work, RunOptions{})};
}

TEST(ChainsBesideAFaultyGpu, LoseNothingIfItFailsBeforeItsFirstSlab) {
  for (const Policy policy : {Policy::automatic, Policy::dynamic}) {
    std::atomic<bool> failed{false};
    Runtime runtime(options_for({{.on_step = [&](std::string_view step) {
      if (step != "open") return;
      failed = true;
      throw std::runtime_error("gone");
    }}}));
    runtime.gpus();
    // So much traffic is forecast to suit a GPU, though the body does little.
    Array<Cell> array(runtime, {4, 1 << 20});
    Chain chain(runtime, {.policy = policy});
    for (int step = 0; step < 1000; ++step)
      for_each(chain, {0, 4}, uses(update(array)),
               [](std::uint64_t y, Tile<Cell> cells) { ++cells(y, 0); });
    EXPECT_EQ(chain.finish().tasks.gpu, 0);
    EXPECT_TRUE(failed) << name(policy);
    for (std::uint64_t y = 0; y < 4; ++y) EXPECT_EQ(array.host({y, y + 1})[0], 1000);
  }
}

}  // namespace
}  // namespace yoke::test

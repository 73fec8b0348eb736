// When a chain's queued loops run, and what a failure among them leaves.
#include <atomic>
#include <cstring>

#include "runtime/arrays/fixture.hpp"
#include "yoke/pipeline.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;

/// It counts its calls, by a way that a chain cannot see.
struct Increment {
  static inline std::atomic<std::uint64_t> calls{0};
  Cell fails_at = ~Cell{0};

  void operator()(std::uint64_t i, Tile<Cell> cells) const {
    ++calls;
    if (cells[i]++ == fails_at) throw std::domain_error("too many");
  }
};

class QueuedLoops : public testing::Test {
 protected:
  QueuedLoops() { Increment::calls = 0; }
  void increment(Chain& chain, int times, Increment body = {}) {
    for (int loop = 0; loop < times; ++loop)
      for_each(chain, {0, 4}, uses(update(array)), body, {.name = "step"});
  }
  Pending<Cell> first_cell(Chain& chain) {
    return transform_reduce(chain, {0, 1}, uses(read(array)), Cell{0}, std::plus{},
                            [](std::uint64_t i, Tile<const Cell> cells) { return cells[i]; });
  }

  Runtime runtime{options_for(Rig::emulated)};
  Cells memory = Cells(4);
  Array<Cell> array = Array<Cell>::borrow(runtime, memory);
};

TEST_F(QueuedLoops, WaitUntilSomethingNeedsThem) {
  auto twin = Array<Cell>::borrow(runtime, memory);
  Chain chain(runtime), other(runtime);
  const std::vector<std::function<Cell()>> readers{
      [&] { return array.host()[0]; },
      [&] { return array.edit({1, 2})[0]; },
      [&] { return first_cell(chain).get(); },
      [&] { return first_cell(other).get(); },
      [&] { return twin.host()[0]; },
      [&] { return View(array).as<Cell>()[0]; },
      [&] { return reduce(runtime, array).value.to<Cell>().value_or(0) / 4; },
      [&] { return reduce(runtime, memory).value.to<Cell>().value_or(0) / 4; },
      [&] {
        return transform_reduce(runtime, {0, 1}, Cell{0}, std::plus{},
                                [cells = memory.data()](std::uint64_t) { return *cells; })
            .value;
      },
      [&] {
        array = {};
        return memory[0];
      }};
  Cell expected = 0;
  for (const auto& reader : readers) {
    increment(chain, 3);
    EXPECT_EQ(Increment::calls, 4 * expected);
    EXPECT_EQ(reader(), expected += 3) << &reader - readers.data();
  }
}

TEST_F(QueuedLoops, ReadAnArrayAsItWasWhenTheyWereQueued) {
  Chain chain(runtime);
  const Pending<Cell> before = first_cell(chain);
  array.edit()[0] = 7;
  const Pending<Cell> after = first_cell(chain);
  EXPECT_EQ(before.get(), 0);
  EXPECT_EQ(after.get(), 7);
}

TEST_F(QueuedLoops, RunAtOnceIfTheyReachMoreThanTheirArrays) {
  Chain chain(runtime, on_cpu);
  increment(chain, 2);
  Cells totals(1), copy(4);
  for_each(chain, {0, 4}, uses(read(array), sum_into(totals)),
           [](std::uint64_t i, Tile<const Cell> cells, Sum<Cell> sum) { sum.add(0, cells[i]); });
  EXPECT_EQ(totals[0], 8);
  increment(chain, 1);
  for_each(chain, {0, 4}, uses(read(array), write(copy)),
           [](std::uint64_t i, Tile<const Cell> from, Tile<Cell> to) { to[i] = from[i]; });
  EXPECT_EQ(copy, Cells(4, 3));

  Buffer<Cell> buffer(runtime, 1);
  Cell local = 0;
  for (Cell* const amount : {buffer.data(), &local, copy.data()}) {
    *amount = 10;
    for_each(chain, {0, 4}, uses(update(array)),
             [amount](std::uint64_t i, Tile<Cell> cells) { cells[i] += *amount; });
    *amount = 0;
  }
  EXPECT_EQ(contents(array), Cells(4, 33));
}

TEST_F(QueuedLoops, WaitThoughTheirPaddingLooksLikeAPointer) {
  struct Padded {
    bool flag;
    std::uint64_t number;
    void operator()(std::uint64_t i, Tile<Cell> cells) const { Increment{}(i, cells); }
  };
  const Buffer<Cell> buffer(runtime, 1);
  const Cell* const stale = buffer.data();  // Its low byte is 0, as a false flag is.
  Padded body{};
  std::memcpy(static_cast<void*>(&body), static_cast<const void*>(&stale), sizeof(stale));
  Chain chain(runtime);
  for_each(chain, {0, 4}, uses(update(array)), body);
  EXPECT_EQ(Increment::calls, 0);
}

TEST_F(QueuedLoops, NeverPileUp) {
  Chain chain(runtime, on_cpu);
  const int loops = quick() ? 10'000 : 1'000'000;
  increment(chain, loops);
  EXPECT_GT(Increment::calls, 4 * (loops - 5000));
  EXPECT_EQ(array.host()[3], loops);
}

TEST_F(QueuedLoops, DoNotHoardArraysThatTheProgramHasDropped) {
  Chain chain(runtime);
  for (int step = 0; step < 100; ++step) {
    array = Array<Cell>(runtime, 4);
    increment(chain, 1);
  }
  EXPECT_GE(Increment::calls, 4 * 60);
}

TEST_F(QueuedLoops, MayNameAnArrayUnderTwoShapes) {
  const Cells cells = random_cells(4096);
  const Array<Cell> square = array_of(runtime, cells, {64, 64});
  Array<Cell> sums(runtime, 64);
  Chain chain(runtime, on_gpu);
  for (int step = 0; step < 2; ++step) {
    for_each(chain, {0, 64}, uses(read(square, 4096), read(square), update(sums)),
             [](std::uint64_t i, Tile<const Cell> flat, Tile<const Cell> rows, Tile<Cell> to) {
               to[i] += flat[i] + rows(i, 5);
             });
  }
  EXPECT_EQ(sums.host()[40], 2 * (cells[40] + cells[40 * 64 + 5]));
}

TEST_F(QueuedLoops, PartWhereTheyWouldGainNothing) {
  Array<Cell> wide(runtime, {4, 1 << 14}), tall(runtime, 1 << 16);
  Chain unlike(runtime, on_gpu);
  for (int step = 0; step < 3; ++step) {
    for_each(unlike, {0, 4}, uses(update(wide)),
             [](std::uint64_t y, Tile<Cell> cells) { ++cells(y, 0); });
    for_each(unlike, {0, 1 << 16}, uses(update(tall)), Increment{});
  }
  EXPECT_EQ(unlike.finish().parts, 6);
  tall.edit();
  Chain ends(runtime, on_gpu);
  for (const std::uint64_t at : {0, 65535})
    for_each(ends, {at, at + 1}, uses(update(tall)), Increment{});
  EXPECT_EQ(moved(ends.finish()), 2 * sizeof(Cell));
}

TEST_F(QueuedLoops, AreSharedAmongWorkersIfTheirTasksAreSmall) {
  Chain chain(runtime, on_cpu);
  for (int step = 0; step < 2; ++step)
    for_each(chain, {0, 4}, uses(update(array)), Increment{}, {.task_size = 1});
  EXPECT_GT(chain.finish().tasks.total, 1);
}

TEST_F(QueuedLoops, GiveTheirValuesToAnObserverOfTheEnd) {
  struct Reader : Observer {
    void on_end(const Report& /*report*/) override { seen = pending.at(0).get(); }
    std::vector<Pending<Cell>> pending;
    Cell seen = 0;
  } reader;
  Chain chain(runtime, {.observers = {&reader}});
  increment(chain, 3);
  reader.pending.push_back(first_cell(chain));
  chain.finish();
  EXPECT_EQ(reader.seen, 3);
}

TEST_F(QueuedLoops, RunWhenTheChainEndsAndOutliveItsArraysAndRuntime) {
  auto brief = std::make_unique<Runtime>(options_for(Rig::emulated));
  array = Array<Cell>(*brief, 4);
  auto chain = std::make_unique<Chain>(*brief);
  increment(*chain, 5);
  const Pending<Cell> value = first_cell(*chain);
  array = {};
  brief.reset();
  chain.reset();
  EXPECT_EQ(Increment::calls, 20);
  EXPECT_EQ(value.get(), 5);
}

TEST_F(QueuedLoops, AreCheckedAsTheyAreQueued) {
  Runtime other(options_for(Rig::none));
  Array<Cell> foreign(other, 4);
  Chain chain(runtime);
  increment(chain, 1);
  EXPECT_THROW(for_each(chain, {0, 5}, uses(update(array)), Increment{}), InvalidArgument);
  EXPECT_THROW(for_each(chain, {0, 4}, uses(update(foreign)), Increment{}), InvalidArgument);
  EXPECT_THROW(Chain(other, on_gpu), Unsupported);
  EXPECT_EQ(chain.finish().workload, "chain");
  EXPECT_EQ(array.host()[0], 1);
  EXPECT_THAT(thrown_by<InvalidArgument>([&] { increment(chain, 1); }), HasSubstr("finished"));
}

TEST_F(QueuedLoops, ComeInOrderWithAWorkloadThatTheChainRuns) {
  struct Doubling {
    Array<Cell>& cells;
    [[nodiscard]] Plan plan() const { return {.tasks = 4, .uses = {update(cells)}}; }
    static void cpu(const Claim& claim) {
      for (std::uint64_t i = claim.tasks().begin; i < claim.tasks().end; ++i) {
        if (claim.data<Cell>(0)[i] > 5) throw std::domain_error("too many");
        claim.data<Cell>(0)[i] *= 2;
      }
    }
  } doubling{array};
  Chain chain(runtime);
  increment(chain, 3);
  EXPECT_EQ(chain.run(doubling).tasks.total, 4);
  increment(chain, 2);
  EXPECT_THROW(chain.run(pipeline(1, 1, {{[](const Batch&) {}}})), Unsupported);
  EXPECT_EQ(first_cell(chain).get(), 8);
  EXPECT_THROW(chain.run(doubling), std::domain_error);
  EXPECT_THROW(chain.finish(), std::domain_error);
}

TEST_F(QueuedLoops, SayWhichOneFailed) {
  for (const RunOptions& options : {on_cpu, on_gpu}) {
    std::ranges::fill(array.edit(), 0);
    Chain chain(runtime, options);
    increment(chain, 2);
    const Pending<Cell> early = first_cell(chain);
    EXPECT_EQ(early.get(), 2);
    increment(chain, 9, {.fails_at = 6});
    const Pending<Cell> late = first_cell(chain);
    const auto expect_told = [](auto action) {
      EXPECT_THAT(thrown_by<Error>(action), HasSubstr("in loop 7 of the chain (step): too many"));
    };
    expect_told([&] { array.host(); });
    expect_told([&] { return late.get(); });
    expect_told([&] { increment(chain, 1); });
    expect_told([&] { chain.finish(); });
    EXPECT_EQ(early.get(), 2);
  }
}

TEST_F(QueuedLoops, EndTheProgramIfTheyFailUnseen) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto drop = [&](bool asks) {
    Chain chain(runtime, on_cpu);
    increment(chain, 3, {.fails_at = 1});
    if (!asks) return;
    EXPECT_THROW(array.host(), Error);
  };
  EXPECT_DEATH(drop(false), "");
  drop(true);
}

TEST_F(QueuedLoops, HeedAStopAndATimeout) {
  std::stop_source source;
  Chain stopped(runtime, {.stop = source.get_token()});
  increment(stopped, 3);
  source.request_stop();
  EXPECT_THROW(stopped.finish(), Cancelled);
  Chain late(runtime, {.timeout = std::chrono::nanoseconds(1)});
  increment(late, 3);
  EXPECT_THROW(array.host(), Cancelled);
  EXPECT_EQ(Increment::calls, 0);
}

TEST_F(QueuedLoops, RefuseABodyThatWouldWaitForThem) {
  static Array<Cell>* asked = nullptr;
  asked = &array;
  Chain chain(runtime, on_gpu);
  increment(chain, 1);
  for_each(chain, {0, 4}, uses(update(array)), [](std::uint64_t, Tile<Cell>) { asked->host(); });
  EXPECT_THAT(thrown_by<Error>([&] { chain.finish(); }),
              HasSubstr("while the chain's loops are running"));
}

}  // namespace
}  // namespace yoke::test

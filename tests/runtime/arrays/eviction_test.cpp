// Which Arrays give way when a GPU has no room for all.
#include <deque>

#include "runtime/arrays/fixture.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

/// Arrays of one size, on a GPU that has room for some of them.
class Eviction : public OnDevice {
 protected:
  static constexpr std::uint64_t rows = 10, cols = 100, bytes = rows * cols * sizeof(Cell);

  void make(std::size_t count, std::uint64_t room) {
    limited = std::make_unique<Runtime>(with_budget(options_for(GetParam()), room * bytes + 99));
    while (arrays.size() < count) arrays.emplace_back(*limited, Extents{rows, cols});
  }

  /// Reads them in this order, and returns how many had to come.
  std::uint64_t misses(const std::vector<std::size_t>& order) {
    std::uint64_t sent = 0;
    for (const std::size_t which : order)
      sent += reduce(*limited, arrays.at(which), {}, on_gpu).report.link.to_gpu;
    return sent / bytes;
  }

  std::unique_ptr<Runtime> limited;
  std::deque<Array<Cell>> arrays;
};

TEST_P(Eviction, TakesAnArrayThatWasUsedOnceBeforeOneThatComesBack) {
  make(3, 2);
  for (const auto& [which, missed] :
       {std::pair{0, 1}, {1, 1}, {0, 0}, {2, 1}, {0, 0}, {2, 0}, {1, 1}})
    EXPECT_EQ(misses({static_cast<std::size_t>(which)}), missed) << which;
  arrays[1].edit()[5] = 9;
  EXPECT_EQ(reduce(*limited, arrays[1], {}, on_gpu).value.text(), "9");
}

TEST_P(Eviction, LetsFewOfNineFieldsCrossInACycleOfLoops) {
  make(9, 8);
  const Mix mix{rows, cols};
  std::vector plain(9, Cells(rows * cols));
  std::uint64_t crossed = 0;
  for (int step = 0; step < 3 + 16; ++step) {
    if (step == 3) crossed = 0;
    for (std::size_t from = 0; from < 8; ++from) {
      crossed += moved(mix.run(*limited, mix.all(), read(arrays[from]).halo(1),
                               write(arrays[from + 1]), on_gpu));
      mix.plainly(mix.all(), plain[from], plain[from + 1]);
    }
  }
  EXPECT_LE(crossed, 16 * 3 * bytes);
  for (std::size_t which = 0; which < 9; ++which) EXPECT_EQ(contents(arrays[which]), plain[which]);
}

TEST_P(Eviction, FollowsACycleInWhichAnArrayHasSeveralTurns) {
  make(6, 5);
  const std::vector<std::size_t> cycle{0, 1, 0, 2, 3, 3, 4, 1, 5};
  for (int warm = 0; warm < 4; ++warm) misses(cycle);
  for (int turn = 0; turn < 10; ++turn) EXPECT_LE(misses(cycle), 2) << turn;
}

TEST_P(Eviction, IsNotUpsetByAnExtraLoopNowAndThen) {
  make(7, 6);
  const std::vector<std::size_t> cycle{0, 1, 2, 3, 4, 5, 6};
  for (int warm = 0; warm < 3; ++warm) misses(cycle);
  for (int turn = 0; turn < 12; ++turn) {
    if (turn % 5 == 0) misses({6});
    EXPECT_LE(misses(cycle), 2) << turn;
  }
}

TEST_P(Eviction, TurnsToTheArraysOfANewPhase) {
  make(6, 3);
  for (int turn = 0; turn < 5; ++turn) misses({0, 1, 2});
  for (int turn = 0; turn < 3; ++turn) misses({3, 4, 5});
  EXPECT_EQ(misses({3, 4, 5}), 0);
}

TEST_P(Eviction, CountsTheRoomOfADestroyedArrayAsFree) {
  make(2, 2);
  for (int turn = 0; turn < 4; ++turn) {
    EXPECT_EQ(misses({0, 1}), turn == 0 ? 2 : 1);
    arrays[1] = Array<Cell>(*limited, {rows, cols});
  }
}

YOKE_ON_EACH_DEVICE(Eviction);

}  // namespace
}  // namespace yoke::test

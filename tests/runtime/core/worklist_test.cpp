#include "schedule/worklist.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "support/random.hpp"

namespace yoke::detail {
namespace {

TEST(Cursor, ClaimsAscendAndTheLastIsShort) {
  Cursor list({.tasks = 10});
  EXPECT_EQ(list.claim(4), (Range{0, 4}));
  EXPECT_EQ(list.unclaimed(), 6);
  EXPECT_EQ(list.claim(100), (Range{4, 10}));
  EXPECT_TRUE(list.claim(1).empty());
}

TEST(Cursor, CountsPast32Bits) {
  constexpr std::uint64_t half = std::uint64_t{1} << 40;
  Cursor list({.tasks = 2 * half + 1});
  EXPECT_EQ(list.claim(half).end, half);
  EXPECT_EQ(list.claim(~std::uint64_t{0}), (Range{half, 2 * half + 1}));
}

TEST(Cursor, ThreadsGetEachTaskOnce) {
  std::vector<int> claimed(100'000);
  Cursor list({.tasks = claimed.size()});
  {
    std::vector<std::jthread> threads;
    for (unsigned most = 1; most <= 4; ++most) {
      threads.emplace_back([&, most] {
        for (Range tasks = list.claim(most); !tasks.empty(); tasks = list.claim(most)) {
          for (std::uint64_t task = tasks.begin; task < tasks.end; ++task) ++claimed[task];
        }
      });
    }
  }
  EXPECT_EQ(std::ranges::count(claimed, 1), claimed.size());
}

TEST(TwoEndedCursor, ThreadsAtBothEndsGetEachTaskOnce) {
  std::vector<int> claimed(100'000);
  TwoEndedCursor list({5, claimed.size()});
  {
    std::vector<std::jthread> threads;
    for (unsigned most = 1; most <= 4; ++most) {
      threads.emplace_back([&, most] {
        const auto claim = [&] {
          return most % 2 == 0 ? list.claim_front(most) : list.claim_back(most);
        };
        for (Range tasks = claim(); !tasks.empty(); tasks = claim()) {
          for (std::uint64_t task = tasks.begin; task < tasks.end; ++task) ++claimed.at(task);
        }
      });
    }
  }
  EXPECT_EQ(std::count(claimed.begin() + 5, claimed.end(), 1), claimed.size() - 5);
}

TEST(Worklist, OnlyUnderDynamicDoesTheCpuTakeRowsThatAGpuKeeps) {
  for (const auto& [policy, first] :
       {std::pair{Policy::automatic, 6}, {Policy::dynamic, 0}, {Policy::static_split, 8}}) {
    Worklist list({.tasks = 10}, {.policy = policy,
                                  .alpha = 0.25,
                                  .gpus = 2,
                                  .from_both_ends = true,
                                  .resident = {{0, 3}, {3, 6}}});
    Range all{10, 10};
    for (Range tasks = list.claim_for_cpu(3); !tasks.empty(); tasks = list.claim_for_cpu(3)) {
      EXPECT_EQ(tasks.end, std::exchange(all.begin, tasks.begin));
    }
    EXPECT_EQ(all.begin, first);
    EXPECT_EQ(list.claim_resident(1, 9).size(), first == 0 ? 0 : 3);
    EXPECT_EQ(list.claim_for_gpu(9).size(), first == 8 ? 2 : 0);
  }
}

TEST(Share, WithOneStripeTheCpuHasTheFirstTasks) {
  EXPECT_EQ((Share{10, Side::cpu, 0.39}.next_from(0)), (Range{0, 3}));
  EXPECT_EQ((Share{10, Side::gpu, 0.39}.next_from(0)), (Range{3, 10}));
}

TEST(Share, StripesDealEachTaskOnceAndKeepTheCpusQuota) {
  test::Random random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const std::uint64_t tasks = random.between(0, 300);
    const double alpha =
        random.one_in(5) ? static_cast<double>(random.between(0, 1)) : random.real();
    const std::uint64_t stripe = random.between(1, 40);
    const auto quota = static_cast<std::uint64_t>(std::floor(static_cast<double>(tasks) * alpha));
    std::vector<int> claimed(tasks);
    for (const Side side : {Side::cpu, Side::gpu}) {
      Cursor list({tasks, side, alpha, stripe});
      for (std::uint64_t left = side == Side::cpu ? quota : tasks - quota; left != 0;) {
        ASSERT_EQ(list.unclaimed(), left);
        const Range got = list.claim(random.between(1, 9));
        ASSERT_FALSE(got.empty());
        for (std::uint64_t task = got.begin; task < got.end; ++task, --left) ++claimed.at(task);
      }
      ASSERT_TRUE(list.claim(1).empty());
    }
    ASSERT_EQ(std::ranges::count(claimed, 1), tasks);
  }
}

}  // namespace
}  // namespace yoke::detail

#include "schedule/worklist.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "support/random.hpp"

namespace yoke::detail {
namespace {

TEST(Worklist, ClaimsAscendAndTheLastIsShort) {
  Worklist list({.tasks = 10});
  EXPECT_EQ(list.claim(4), (Range{0, 4}));
  EXPECT_EQ(list.unclaimed(), 6);
  EXPECT_EQ(list.claim(100), (Range{4, 10}));
  EXPECT_TRUE(list.claim(1).empty());
}

TEST(Worklist, CountsPast32Bits) {
  constexpr std::uint64_t half = std::uint64_t{1} << 40;
  Worklist list({.tasks = 2 * half + 1});
  EXPECT_EQ(list.claim(half).end, half);
  EXPECT_EQ(list.claim(~std::uint64_t{0}), (Range{half, 2 * half + 1}));
}

TEST(Worklist, ThreadsGetEachTaskOnce) {
  std::vector<int> claimed(100'000);
  Worklist list({.tasks = claimed.size()});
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
      Worklist list({tasks, side, alpha, stripe});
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

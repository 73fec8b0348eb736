#include "schedule/residency.hpp"

#include <gtest/gtest.h>

namespace yoke::detail {
namespace {

/// One Array, used again and again by a job whose times are made up.
struct Repeated {
  double bytes;
  double host_seconds;
  double cached_seconds;
  bool edited_each_time = false;

  /// A letter for each run: G where it is cached, and h where not.
  std::string history(int runs) const {
    ResidencyModel model;
    const Plan plan{.tasks = 1000, .task_bytes = static_cast<std::uint64_t>(bytes / 1000)};
    std::string letters;
    for (int run = 0; run < runs; ++run) {
      const double share = 1 / expected_runs(edited_each_time ? 0 : run);
      const double absent = letters.ends_with('G') && !edited_each_time ? 0 : bytes;
      const bool pinned = letters.find('G') != std::string::npos;
      const bool cached = model.prefers_cache(
          plan, {.to_cache = absent * share, .to_pin = pinned ? 0 : bytes * share});
      model.learn(plan, cached, cached ? cached_seconds + absent / 50e9 : host_seconds,
                  cached ? static_cast<std::uint64_t>(absent) : 0);
      letters += cached ? 'G' : 'h';
    }
    return letters;
  }
};

TEST(Residency, ALargeArrayIsCachedAtItsSecondUseAndThenForGood) {
  EXPECT_EQ((Repeated{2e9, 25e-3, 0.7e-3}.history(20'000)), "h" + std::string(19'999, 'G'));
}

TEST(Residency, AJobShorterThanALaunchIsNeverCached) {
  EXPECT_EQ((Repeated{1e4, 3e-6, 20e-6}.history(1000)), std::string(1000, 'h'));
}

TEST(Residency, AnArrayThatIsEditedEachTimeGoesOverOnlyForMuchWork) {
  EXPECT_EQ((Repeated{2e9, 25e-3, 0.7e-3, true}.history(50)), std::string(50, 'h'));
  EXPECT_EQ((Repeated{2e9, 2, 10e-3, true}.history(50)), "h" + std::string(49, 'G'));
}

TEST(Residency, ASlowerGpuIsLeftAndOnlySeldomTriedAgain) {
  const std::string letters = Repeated{1e6, 1e-3, 3e-3}.history(2000);
  EXPECT_GT(std::ranges::count(letters, 'G'), 5);
  EXPECT_LT(std::ranges::count(letters, 'G'), 20);
}

}  // namespace
}  // namespace yoke::detail

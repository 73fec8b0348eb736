// How the benchmark takes turns, with runners that report made-up times.
#include "bench/measure.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <thread>

namespace yoke::bench {
namespace {

/// Runners named a, b, c and so on, whose times follow from the names of all the runs so far.
struct Field {
  std::function<double(const std::string& runs)> seconds;
  std::string runs{};

  std::vector<Row> race(char count, unsigned rounds, double turn_seconds = INFINITY,
                        double race_seconds = 0) {
    std::vector<Runner> runners;
    for (char name = 'a'; name < 'a' + count; ++name) {
      runners.push_back({.name = {name},
                         .run = [this, name] { runs += name; },
                         .own_seconds = [this] { return seconds(runs); },
                         .choice = [this] { return std::to_string(seconds(runs)); }});
    }
    return measure({}, runners,
                   {.least = rounds,
                    .least_seconds = 0,
                    .close_race_seconds = race_seconds,
                    .turn_seconds = turn_seconds});
  }
};

TEST(BenchTurns, EachRunnerFollowsEachOtherAboutEquallyOften) {
  for (const int count : {2, 3, 4, 5, 6}) {
    Field field{[](const std::string&) { return 1; }};
    field.race(static_cast<char>(count), 6 * (count - 1));
    std::map<std::string, int> pairs;
    for (std::size_t run = count; run < field.runs.size(); ++run)
      ++pairs[field.runs.substr(run - 1, 2)];
    EXPECT_EQ(pairs.size(), count * (count - 1)) << field.runs;
    for (const auto& [pair, times] : pairs) EXPECT_NEAR(times, 6, 1) << pair << ", " << field.runs;
  }
}

TEST(BenchTurns, AShortRunIsTimedOnceItIsWarm) {
  Field field{[](const std::string& runs) {
    return runs.ends_with(std::string(6, runs.back())) ? 30e-6 : 90e-6;
  }};
  for (const Row& row : field.race(2, 5)) {
    EXPECT_EQ(row.seconds, 30e-6);
    ASSERT_THAT(row.choices, testing::ElementsAre(testing::Key("0.000030")));
    EXPECT_EQ(row.choices.begin()->second.count, 5);
  }
}

TEST(BenchTurns, ATurnThatIsOutOfTimeStillHasAnUntimedRunAndATimedOne) {
  Field field{[](const std::string& runs) { return runs.ends_with("aa") ? 30e-6 : 90e-6; }};
  EXPECT_EQ(field.race(2, 2, 0).front().seconds, 30e-6);
  EXPECT_EQ(field.runs, "abaabbaabb");
}

TEST(BenchTurns, ASlowRunnerThatIsFarBehindGetsThree) {
  Field field{[](const std::string& runs) { return runs.back() == 'b' ? 1 : 0.1; }};
  field.race(2, 6);
  EXPECT_EQ(field.runs, "ababababaaa");
}

TEST(BenchTurns, OnlyACloseRaceGoesOnUntilItsRatioIsKnown) {
  // b is steadily 7% behind a, which is noisy. c is out of the race.
  Field field{[](const std::string& runs) {
    const auto turn = static_cast<double>(std::ranges::count(runs, runs.back()));
    if (runs.back() == 'a') return 1 + 0.04 * std::sin(turn);
    return runs.back() == 'b' ? 1.07 : 1.5;
  }};
  field.race(3, 5, INFINITY, INFINITY);
  EXPECT_EQ(std::ranges::count(field.runs, 'c'), 1 + 5);
  EXPECT_THAT(std::ranges::count(field.runs, 'b'),
              testing::AllOf(testing::Gt(20), testing::Lt(60)));
}

TEST(BenchTurns, ASlowRunnerDoesNotUseUpTheTimeOfACloseRace) {
  Field field{[](const std::string& runs) {
    if (runs.back() != 'c') return 1.0;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return 2.0;
  }};
  field.race(3, 5, INFINITY, 0.4);
  EXPECT_EQ(std::ranges::count(field.runs, 'c'), 1 + 5);
  EXPECT_GT(std::ranges::count(field.runs, 'b'), 1 + 5);
}

}  // namespace
}  // namespace yoke::bench

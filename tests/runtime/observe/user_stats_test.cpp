#include <gmock/gmock.h>
#include <spdlog/logger.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <thread>

#include "runtime/observe/read_back.hpp"
#include "runtime/observe/script.hpp"
#include "yoke/detail/text.hpp"
#include "yoke/error.hpp"
#include "yoke/stats.hpp"

namespace yoke::test {
namespace {

TEST(UserStats, ScalarsVectorsAndFormulas) {
  RecordedStats recorded;
  Stats& stats = recorded.stats;
  stats.formula({"app.hit_rate"}, [](const StatsDump& d) {
    return d.at("app.cache::hit") / d.at("app.cache::total");
  });
  stats.formula({"app.percent"}, [](const StatsDump& d) { return 100 * d.at("app.hit_rate"); });
  ScalarStat& energy = stats.scalar({"app.energy", std::string(awkward_name), "Joule"});
  VectorStat& cache = stats.vector({"app.cache", "Lookups"}, {"hit", "miss"});
  EXPECT_TRUE(std::isnan(recorded.now()["app.hit_rate"]));

  energy.set(2);
  energy.add(-3.5);
  cache.add(0, 3);
  cache.add(1, 1);
  const ParsedDump dump = recorded.now();
  EXPECT_EQ(dump["app.energy"], -1.5);
  EXPECT_THAT(dump.descriptions.at("app.energy"), testing::EndsWith(" (Joule)"));
  EXPECT_EQ(dump["app.cache::total"], 4);
  EXPECT_EQ(dump["app.percent"], 75);
  EXPECT_THROW(cache.add(2, 1), InvalidArgument);
}

TEST(UserStats, ADistributionHasGem5sRows) {
  RecordedStats recorded;
  DistributionStat& sizes = recorded.stats.distribution({"sizes"}, {-10, 10, 3});
  for (const double sample : {-10.5, -10.0, -0.5, 0.0, 9.5, 19.0, 20.0, 52.5}) sizes.sample(sample);
  const ParsedDump dump = recorded.now();
  EXPECT_EQ(dump["sizes::samples"], 8);
  EXPECT_EQ(dump["sizes::mean"], 10);
  EXPECT_NEAR(dump["sizes::stdev"], std::sqrt(3018.0 / 7), 1e-6);
  EXPECT_EQ(dump["sizes::underflows"], 1);
  EXPECT_EQ(dump["sizes::-10--1"], 2);
  EXPECT_EQ(dump["sizes::0-9"], 2);
  EXPECT_EQ(dump["sizes::10-19"], 1);
  EXPECT_EQ(dump["sizes::overflows"], 2);
  EXPECT_EQ(dump["sizes::min_value"], -10.5);
  EXPECT_EQ(dump["sizes::max_value"], 52.5);
  EXPECT_EQ(dump["sizes::total"], 8);
  EXPECT_THROW(sizes.sample(std::nan("")), InvalidArgument);
}

TEST(UserStats, RefusesWhatWouldBreakTheFile) {
  Stats stats;
  stats.scalar({"taken"});
  for (const char* name :
       {"", "a b", "a\nb", "a#", "a::b", "a:", "taken", "yoke.x", "simSeconds"}) {
    EXPECT_THROW(stats.scalar({name}), InvalidArgument) << name;
  }
  for (const std::vector<std::string>& labels :
       {std::vector<std::string>{}, {"total"}, {"a", "b", "a"}, {"a b"}}) {
    EXPECT_THROW(stats.vector({"v"}, labels), InvalidArgument);
  }
  constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();
  for (const Buckets buckets : {Buckets{0, 0, 1}, {0, 1, 0}, {0, 1, 65537}, {0, huge, 2}, {huge}}) {
    EXPECT_THROW(stats.distribution({"v"}, buckets), InvalidArgument);
  }
  EXPECT_THROW(stats.formula({"v"}, nullptr), InvalidArgument);
  EXPECT_NO_THROW(stats.scalar({"v"})) << "a refused stat must not take its name";
}

TEST(UserStats, WorkItemsArePairedByTheirIds) {
  RecordedStats recorded;
  recorded.stats.work_begin(7, 1);
  recorded.stats.work_begin(7, 2);
  recorded.stats.work_end(7, 1);
  EXPECT_THROW(recorded.stats.work_end(7, 1), InvalidArgument);
  const ParsedDump dump = recorded.now();
  EXPECT_EQ(dump["yoke.work.begun"], 2);
  EXPECT_EQ(dump["yoke.work.ended"], 1);
}

TEST(UserStats, ADumpInsideAnOpenWorkItemIsNotComplete) {
  RecordedStats recorded;
  recorded.stats.work_begin(0, 0);
  ScriptedRun(recorded.stats).play_all();
  EXPECT_EQ(recorded.now()["yoke.roi.complete"], 0);
  recorded.stats.work_end(0, 0);
  EXPECT_EQ(recorded.now()["yoke.roi.complete"], 1);
}

TEST(UserStats, TheCountsOfADumpDuringARunAgree) {
  int torn = 0;
  Stats stats({.sinks = {[&](const StatsDump& dump) {
                 const double tasks = dump.at("yoke.tasks::cpu");
                 torn += tasks != dump.at("yoke.roi.done::cpu") ||
                         tasks * 100 != dump.at("yoke.bytes::cpu");
               }},
               .logger = std::make_shared<spdlog::logger>("quiet")});
  ScriptedRun run(stats);
  std::atomic<int> dumps{0};
  std::thread worker([&] {
    while (dumps < 2000) run.work(cpu0, {0, 1});
  });
  for (; dumps < 2000; ++dumps) stats.dump();
  worker.join();
  EXPECT_EQ(torn, 0);
}

TEST(UserStats, DumpResetLosesNoConcurrentUpdate) {
  double dumped = 0;
  Stats stats({.sinks = {[&](const StatsDump& dump) { dumped += dump.at("events"); }}});
  ScalarStat& events = stats.scalar({"events"});
  std::atomic<int> dumps{0};
  double added = 0;
  std::thread adder([&] {
    for (; dumps < 200; ++added) events.add(1);
  });
  for (; dumps < 200; ++dumps) stats.dump_reset();
  adder.join();
  stats.dump_reset();
  EXPECT_EQ(dumped, added);
}

TEST(OneLine, ReplacesEachByteThatIsNotUtf8) {
  EXPECT_EQ(detail::one_line("é€😀"), "é€😀");
  EXPECT_EQ(detail::one_line("a\r\x7F\u2028b"), "a   b");
  EXPECT_EQ(detail::one_line("\xC0\x80"), "\uFFFD\uFFFD") << "overlong";
  EXPECT_EQ(detail::one_line("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD") << "a surrogate";
  EXPECT_EQ(detail::one_line("\xF4\x90\x80\x80"), "\uFFFD\uFFFD\uFFFD\uFFFD") << "too large";
  EXPECT_EQ(detail::one_line("\xE2\"x\xE2\x82"), "\uFFFD\"x\uFFFD\uFFFD") << "cut short";
}

TEST(Printable, SpellsOutWhatATerminalWouldActOn) {
  EXPECT_EQ(detail::printable("é€😀 a\\b"), "é€😀 a\\b");
  EXPECT_EQ(detail::printable("\x1b[2J\r\n\t"), R"(\x1b[2J\x0d\x0a\x09)");
  EXPECT_EQ(detail::printable("\x7F\xC2\x9B\u2028"), "\\u007f\\u009b\\u2028");
  EXPECT_EQ(detail::printable("\x9B\xE2\x82"), R"(\x9b\xe2\x82)") << "not UTF-8";
  EXPECT_EQ(detail::printable("a\n\r", "\n"), "a\n\\x0d");
}

}  // namespace
}  // namespace yoke::test

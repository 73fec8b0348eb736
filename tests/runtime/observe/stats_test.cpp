#include "yoke/stats.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <set>

#include "runtime/observe/read_back.hpp"
#include "runtime/observe/script.hpp"
#include "yoke/error.hpp"

namespace yoke::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Stats, WritesRowsInGem5sColumns) {
  RecordedStats recorded;
  ScriptedRun(recorded.stats).play_all();
  EXPECT_THAT(recorded.text.str(), HasSubstr(R"(
yoke.tasks::cpu                                     4     40.00%     40.00% # Tasks finished (Count)
yoke.tasks::gpu                                     6     60.00%    100.00% # Tasks finished (Count)
yoke.tasks::total                                  10                       # Tasks finished (Count)
)"));
  EXPECT_THAT(recorded.text.str(),
              HasSubstr("\nyoke.gpu0.kernel                             0.500000 "));
  const ParsedDump dump = recorded.last();
  EXPECT_THAT(dump.descriptions.at("yoke.bandwidth"), testing::EndsWith(" ((Byte/Second))"));
  EXPECT_EQ(dump["simFreq"], 1e12);
  EXPECT_GE(dump["simSeconds"], 1);
  EXPECT_NEAR(dump["simTicks"] / dump["simFreq"], dump["simSeconds"], 1e-6);
  EXPECT_EQ(recorded.warnings.str(), "");
}

TEST(Stats, SaysWhichRegionRepetitionAndPointEachDumpBelongsTo) {
  RecordedStats recorded;
  for (const char* workload : {"hist", "pad", "hist"})
    ScriptedRun(recorded.stats, workload).play_all();
  EXPECT_EQ(recorded.now()["yoke.roi.sync_point"], -1);
  const auto dumps = recorded.dumps();
  ASSERT_EQ(dumps.size(), 4);
  EXPECT_THAT(dumps[1].descriptions.at("yoke.roi.work_id"), HasSubstr("pad"));
  EXPECT_EQ(dumps[1]["yoke.roi.repetition"], 0);
  EXPECT_EQ(dumps[2]["yoke.roi.repetition"], 1);
  EXPECT_EQ(dumps[2]["yoke.roi.work_id"], 2);
  EXPECT_EQ(dumps[2]["yoke.roi.sync_point"], 3);
  EXPECT_THAT(dumps[2].descriptions.at("yoke.roi.sync_point"), HasSubstr("after-both"));
  EXPECT_EQ(dumps[2]["yoke.tasks::total"], 10);
}

TEST(Stats, AddsRunsUpWhenTheyDoNotReset) {
  RecordedStats recorded({.reset_at_begin = false, .dump_at = {}});
  ScriptedRun(recorded.stats).play_all();
  ScriptedRun(recorded.stats).play_all();
  EXPECT_EQ(recorded.text.str(), "");
  const ParsedDump dump = recorded.now();
  EXPECT_EQ(dump["yoke.tasks::total"], 20);
  EXPECT_EQ(dump["yoke.roi.done::total"], 10);
  EXPECT_EQ(dump["yoke.work.ended"], 2);
}

TEST(Stats, AResetClearsTheCountsAndKeepsTheRegion) {
  RecordedStats recorded;
  Stats& stats = recorded.stats;
  ScriptedRun script(stats);
  stats.scalar({"mine.scalar"}).set(3);
  stats.vector({"mine.vector"}, {"a"}).add(0, 1);
  stats.distribution({"mine.distribution"}, {}).sample(2);
  script.activity(Activity::Kind::wait, cpu1, {0, 1}, 0, 1);
  script.activity(Activity::Kind::staging, cpu1, {0, 1}, 1, 2);
  script.work(gpu1, {0, 1});
  script.gpu_ends({.index = 1, .failure = "lost"});
  script.play_all();
  const ParsedDump before = recorded.now();
  stats.reset();
  const ParsedDump after = recorded.now();

  const std::set<std::string> restarted{"simSeconds", "simTicks", "hostSeconds"};
  ASSERT_EQ(after.values.size(), before.values.size());
  for (const auto& [name, value] : after.values) {
    if (name.starts_with("yoke.roi.") || name == "simFreq") {
      EXPECT_EQ(value, before[name]) << name;
    } else if (name == "finalTick") {
      EXPECT_GT(value, before[name]);
    } else if (restarted.contains(name)) {
      EXPECT_LE(after["simTicks"], after["finalTick"] - before["finalTick"]);
    } else if (name.ends_with(".idle")) {
      EXPECT_EQ(value, after["simSeconds"]) << name;
    } else if (name.ends_with("::mean") || name.ends_with("::stdev") || name.ends_with("_value")) {
      EXPECT_TRUE(std::isnan(value)) << name;
    } else {
      EXPECT_EQ(value, 0) << name;
    }
  }
}

TEST(Stats, SplitsAWorkersTimeIntoBusyWaitingStagingAndIdle) {
  RecordedStats recorded;
  ScriptedRun script(recorded.stats);
  script.activity(Activity::Kind::wait, cpu1, {0, 1}, 10, 30);
  script.work(cpu1, {1, 3}, 0, 100);
  script.activity(Activity::Kind::staging, cpu1, {3, 9}, 100, 105);
  script.work(cpu1, {9, 10}, 200, 210);
  const ParsedDump dump = recorded.now();
  EXPECT_EQ(dump["yoke.cpu1.busy"], 0.090);
  EXPECT_EQ(dump["yoke.cpu1.flag_wait"], 0.020);
  EXPECT_EQ(dump["yoke.cpu1.staging"], 0.005);
  EXPECT_NEAR(dump["yoke.cpu1.idle"], dump["simSeconds"] - 0.115, 2e-6);
  EXPECT_EQ(dump["yoke.cpu1.tasks"], 3);
  EXPECT_EQ(dump["yoke.cpu1.claims"], 2);
  EXPECT_EQ(dump["yoke.cpu1.bytes"], 300);
  EXPECT_EQ(dump["yoke.cpu0.tasks"], 0);
}

TEST(Stats, CountsTheTimeOfOverlappingLeasesOnce) {
  RecordedStats recorded;
  ScriptedRun script(recorded.stats);
  script.work(gpu0, {0, 1}, 10, 20);
  script.work(gpu0, {1, 2}, 30, 40);
  script.work(gpu0, {2, 3}, 5, 45);  // Claimed before both, and over their gap.
  script.work(gpu0, {3, 4}, 60, 70);
  script.work(gpu0, {4, 5}, 50, 55);  // Reported out of order.
  script.work(gpu0, {5, 6}, 65, 80);
  script.work(gpu1, {6, 7}, 0, 1);
  const ParsedDump dump = recorded.now();
  EXPECT_EQ(dump["yoke.gpu0.busy"], 0.065);
  EXPECT_EQ(dump["yoke.gpu0.lease_latency::samples"], 6);
  EXPECT_EQ(dump["yoke.gpu0.lease_latency::mean"], 15000);
  EXPECT_EQ(dump["yoke.gpu1.busy"], 0.001);
}

TEST(Stats, CountsNoTimeFromBeforeAReset) {
  RecordedStats recorded;
  ScriptedRun script(recorded.stats);
  recorded.stats.reset();
  script.work(cpu0, {0, 2}, 0, 500);
  script.work(gpu0, {2, 4}, 0, 500);
  const ParsedDump dump = recorded.now();
  EXPECT_EQ(dump["yoke.tasks::total"], 4);
  EXPECT_EQ(dump["yoke.cpu0.busy"] + dump["yoke.gpu0.busy"], 0);
}

TEST(Stats, TakesBackOnlyThisRunsTasksFromAGpuThatFails) {
  RecordedStats recorded({.reset_at_begin = false});
  ScriptedRun(recorded.stats).play_all();
  ScriptedRun script(recorded.stats);
  script.work(cpu0, {0, 7});
  recorded.stats.on_cpu_end();
  script.work(gpu0, {7, 10});
  script.gpu_ends({.failure = "lost"});
  EXPECT_EQ(recorded.now()["yoke.roi.complete"], 0);
  script.work(cpu1, {7, 10});
  recorded.stats.on_cpu_end();
  script.finish();
  const ParsedDump dump = recorded.last();
  EXPECT_EQ(dump["yoke.tasks::cpu"], 14);
  EXPECT_EQ(dump["yoke.tasks::gpu"], 6);
  EXPECT_EQ(dump["yoke.bytes::total"], 2000);
  EXPECT_EQ(dump["yoke.gpu0.dropped"], 3);
  EXPECT_EQ(dump["yoke.roi.done::gpu"], 0);
  EXPECT_EQ(dump["yoke.roi.last_side"], 0);
}

TEST(Stats, AnEarlyDumpRecordsProgressAndNamesTheMissingSync) {
  RecordedStats recorded({.dump_at = {SyncPoint::after_cpu_join}});
  ScriptedRun script(recorded.stats);
  script.work(cpu0, {0, 4});
  script.work(gpu0, {4, 5});
  recorded.stats.on_claim(gpu0, {5, 8});
  recorded.stats.on_cpu_end();
  recorded.stats.on_sync(SyncPoint::after_cpu_join);
  const ParsedDump dump = recorded.last();
  EXPECT_EQ(dump["yoke.roi.complete"], 0);
  EXPECT_EQ(dump["yoke.roi.done::cpu"], 4);
  EXPECT_EQ(dump["yoke.roi.done::gpu"], 1);
  EXPECT_EQ(dump["yoke.roi.in_flight::gpu"], 3);
  EXPECT_GE(dump["yoke.roi.cpu_end"], 1);
  EXPECT_TRUE(std::isnan(dump["yoke.roi.gpu_end"]));
  EXPECT_TRUE(std::isnan(dump["yoke.roi.last_side"]));
  EXPECT_THAT(recorded.warnings.str(), HasSubstr("after-cpu-join, without the GPU sync"));
  EXPECT_THAT(recorded.warnings.str(), HasSubstr("5 of 10 tasks"));
}

TEST(Stats, WarnsOfAMissingSyncEvenWhenNothingWasInFlight) {
  RecordedStats recorded({.dump_at = {SyncPoint::after_gpu_sync}});
  ScriptedRun script(recorded.stats);
  script.work(cpu0, {0, 4});
  recorded.stats.on_cpu_end();
  script.work(gpu0, {4, 10});
  script.gpu_ends({});
  recorded.stats.on_sync(SyncPoint::after_gpu_sync);
  const ParsedDump dump = recorded.last();
  EXPECT_EQ(dump["yoke.roi.complete"], 1);
  EXPECT_EQ(dump["yoke.roi.synced"], 0);
  EXPECT_EQ(dump["yoke.roi.last_side"], 1);
  EXPECT_NEAR(dump["yoke.roi.end_gap"], dump["yoke.roi.gpu_end"] - dump["yoke.roi.cpu_end"], 2e-6);
  EXPECT_THAT(recorded.warnings.str(), HasSubstr("without the CPU join"));
  EXPECT_THAT(recorded.warnings.str(), Not(HasSubstr("GPU sync")));
}

TEST(Stats, ARunThatFailsMakesNoDumpAndIsMarked) {
  RecordedStats recorded;
  ScriptedRun(recorded.stats).fail();
  EXPECT_EQ(recorded.text.str(), "");
  const ParsedDump dump = recorded.now();
  EXPECT_EQ(dump["yoke.roi.failed"], 1);
  EXPECT_EQ(dump["yoke.work.ended"], 1);
}

TEST(Stats, ASinkThatIsStuckDoesNotHoldUpARun) {
  std::promise<void> entered;
  std::promise<void> released;
  Stats stats({.sinks = {[&](const StatsDump&) {
                 entered.set_value();
                 released.get_future().wait();
               }},
               .points = {.dump_at = {}}});
  const auto dumping = std::async(std::launch::async, [&] { stats.dump(); });
  entered.get_future().wait();
  ScriptedRun(stats).play_all();
  EXPECT_EQ(dumping.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  released.set_value();
}

TEST(Stats, BothSinksGiveTheSameValuesAndKeepANameAsText) {
  std::ostringstream text;
  std::ostringstream json;
  Stats stats({.sinks = {text_sink(text), json_sink(json)}});
  ScriptedRun(stats, awkward_name).play_all();
  const ParsedDump from_text = parse_stats_txt(text.str()).at(0);
  const ParsedDump from_json = parse_stats_json(json.str()).at(0);
  EXPECT_EQ(from_json.descriptions.at("workload"), "a\"b\\c\n</text>&# é\uFFFD");
  EXPECT_EQ(from_json.descriptions.at("sync_point"), "after-both");
  EXPECT_THAT(from_text.descriptions.at("yoke.roi.work_id"),
              HasSubstr("a\"b\\c </text>&# é\uFFFD"));
  ASSERT_EQ(from_json.values.size(), from_text.values.size());
  for (const auto& [name, value] : from_json.values) {
    EXPECT_THAT(from_text[name], testing::NanSensitiveDoubleNear(value, 1e-6)) << name;
  }
}

TEST(Stats, JsonHasCountsAsIntegersAndWordsForWhatIsNotFinite) {
  StatsDump dump;
  dump.workload = "two\u2028lines";
  for (const double value : {560.0, 0.25, 1e300, -HUGE_VAL, std::nan("")}) {
    StatRow& row = dump.rows.emplace_back();
    row.name = std::to_string(dump.rows.size());
    row.value = value;
  }
  std::ostringstream json;
  json_sink(json)(dump);
  for (const char* const part :
       {R"({"workload":"two\u2028lines",)", R"("sync_point":null,)", R"("1":{"value":560,)",
        R"("2":{"value":0.25,)", R"("3":{"value":1e+300,)", R"("4":{"value":"-inf",)",
        R"("5":{"value":"nan",)"}) {
    EXPECT_THAT(json.str(), HasSubstr(part));
  }
}

TEST(Stats, ReportsAWriteThatFails) {
  std::ostringstream full;
  full.setstate(std::ios::badbit);
  Stats stats({.sinks = {text_sink(full)}});
  EXPECT_THROW(stats.dump(), Error);
}

}  // namespace
}  // namespace yoke::test

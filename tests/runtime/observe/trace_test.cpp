#include "yoke/trace.hpp"

#include <gmock/gmock.h>

#include <map>

#include "runtime/observe/read_back.hpp"
#include "runtime/observe/script.hpp"
#include "yoke/error.hpp"

namespace yoke::test {
namespace {

std::vector<TraceEvent> written(const Trace& trace, std::string_view category) {
  std::ostringstream text;
  trace.write(text);
  std::vector<TraceEvent> events = parse_trace(text.str());
  std::erase_if(events, [&](const TraceEvent& event) { return event.category != category; });
  return events;
}

TEST(Trace, PutsOverlappingLeasesOnRowsOfTheirGpu) {
  Trace trace;
  ScriptedRun script(trace);
  script.work(gpu1, {0, 1}, 0, 10);
  script.work(gpu1, {1, 2}, 5, 15);
  script.work(gpu1, {2, 3}, 10, 20);
  script.gpu_ends({.index = 1, .name = "big"});
  script.finish();
  const auto leases = written(trace, "work");
  ASSERT_EQ(leases.size(), 3);
  EXPECT_EQ(leases[1].process, "GPU 1 (big)");
  EXPECT_NE(leases[1].thread, leases[0].thread);
  EXPECT_EQ(leases[2].thread, leases[0].thread);
  EXPECT_EQ(leases[1].begin_ns, 5'000'000);
  EXPECT_EQ(leases[1].end_ns, 15'000'000);
}

TEST(Trace, NestsAWaitInsideItsClaim) {
  Trace trace;
  ScriptedRun script(trace);
  script.activity(Activity::Kind::wait, cpu1, {0, 1}, 2, 5);
  script.work(cpu1, {1, 2}, 2, 9);
  script.finish();
  ASSERT_EQ(written(trace, "wait").size(), 1);
  EXPECT_EQ(written(trace, "wait")[0].thread, "worker 1");
  EXPECT_EQ(written(trace, "work").at(0).thread, "worker 1");
}

TEST(Trace, KeepsTheLeasesOfAFailedGpuOutOfTheWork) {
  Trace trace;
  ScriptedRun script(trace);
  script.work(gpu0, {0, 10});
  script.gpu_ends({.failure = "lost"});
  script.work(cpu0, {0, 10});
  script.finish();
  EXPECT_EQ(written(trace, "work").size(), 1);
  EXPECT_EQ(written(trace, "dropped").size(), 1);
}

TEST(Trace, HoldsOnlyTheRunsThatHaveEnded) {
  Trace trace;
  EXPECT_TRUE(written(trace, "run").empty());
  ScriptedRun script(trace, awkward_name);
  EXPECT_TRUE(trace.runs().empty());
  script.play_all();
  EXPECT_EQ(written(trace, "run").at(0).name, "a\"b\\c\n</text>&# é\uFFFD");
}

TEST(Trace, ReportsAWriteThatFails) {
  std::ostringstream full;
  full.setstate(std::ios::badbit);
  EXPECT_THROW(Trace().write(full), Error);
}

}  // namespace
}  // namespace yoke::test

#include "watch/analysis/ledger.hpp"

#include <gmock/gmock.h>

#include "story.hpp"

namespace yoke::watch::testing {
namespace {

using ::testing::FieldsAre;

struct Books {
  explicit Books(Ledger::DumpAt at)
      : ledger(at, [this](const Totals& totals) { dumps.push_back(totals); }) {}

  std::vector<Totals> dumps;
  Ledger ledger;
  Story story{{&ledger}};
};

TEST(WatchLedger, AnEarlyDumpMissesTheKernelAndTheNextHasItsRest) {
  Books books(Ledger::DumpAt::dumps);
  books.story.mark(Hook::reset);
  books.story.launch(legacy_stream, 100);
  books.story.now += 38;
  books.story.mark(Hook::dump_reset);
  books.story.now += 100;
  books.story.launch(legacy_stream, 1, WorkKind::copy, CopyKind::from_gpu);
  books.story.wait(WaitKind::device);
  books.story.mark();

  ASSERT_EQ(books.dumps.size(), 2U);
  EXPECT_EQ(books.dumps[0].since_reset, 41U);
  EXPECT_EQ(books.dumps[0].unfinished, 1U);
  EXPECT_THAT(books.dumps[0].counts.kernels, FieldsAre(0, 0));
  EXPECT_EQ(books.dumps[1].unfinished, 0U);
  EXPECT_THAT(books.dumps[1].counts.kernels, FieldsAre(1, 60));
  EXPECT_EQ(books.dumps[1].counts.bytes_from_gpu, 64U);
}

TEST(WatchLedger, ASyncOutweighsTheGpusClock) {
  Books books(Ledger::DumpAt::dumps);
  books.story.launch(legacy_stream);
  books.story.wait(WaitKind::device);
  books.story.mark();
  EXPECT_EQ(books.dumps.at(0).unfinished, 0U);
  EXPECT_EQ(books.dumps.at(0).counts.kernels.count, 1U);
}

TEST(WatchLedger, WorkWithNoTimesIsNotTakenToHaveEnded) {
  Books books(Ledger::DumpAt::dumps);
  books.story.launch(legacy_stream, 0);
  books.story.mark();
  books.story.finish();
  EXPECT_TRUE(books.dumps.at(0).times_lost);
}

TEST(WatchLedger, WorkMarksCanResetAndDump) {
  Books books(Ledger::DumpAt::work_ends);
  books.story.launch(legacy_stream, 1);
  books.story.mark(Hook::work_begin, 5);
  books.story.start_thread(200);
  books.story.now += 10;
  books.story.mark(Hook::work_end, 5);
  const Totals& dump = books.dumps.at(0);
  EXPECT_EQ(dump.work_id, 5U);
  EXPECT_EQ(dump.counts.kernels.count, 0U);
  EXPECT_THAT(dump.counts.work_items, FieldsAre(1, 13));
  EXPECT_EQ(dump.threads_running, 1U);
  EXPECT_EQ(dump.counts.thread_time, 11U);
}

}  // namespace
}  // namespace yoke::watch::testing

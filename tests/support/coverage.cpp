#include "support/coverage.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace yoke::test {

void Coverage::on_activity(const Activity& activity) {
  if (activity.kind != Activity::Kind::work) return;
  const std::scoped_lock lock(mutex_);
  work_.push_back(activity);
}

void Coverage::expect_each_task_once(const Report& report) {
  std::ranges::sort(work_, {}, [](const Activity& work) { return work.tasks.begin; });
  TaskCounts seen;
  std::uint64_t bytes = 0;
  for (const Activity& work : work_) {
    ASSERT_EQ(work.tasks.begin, seen.total) << "a task was skipped or run twice";
    seen.total = work.tasks.end;
    (work.lane.side == Side::cpu ? seen.cpu : seen.gpu) += work.tasks.size();
    bytes += work.bytes;
  }
  EXPECT_EQ(seen.total, report.tasks.total);
  EXPECT_EQ(seen.cpu, report.tasks.cpu);
  EXPECT_EQ(seen.gpu, report.tasks.gpu);
  EXPECT_EQ(bytes, report.bytes);
}

}  // namespace yoke::test

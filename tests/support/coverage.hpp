// An observer that checks what every successful run promises.
#pragma once

#include <mutex>
#include <vector>

#include "yoke/observer.hpp"

namespace yoke::test {

class Coverage final : public Observer {
 public:
  void on_activity(const Activity& activity) override;

  /// Fails the test unless the work that was seen covers each task once and matches the report.
  void expect_each_task_once(const Report& report);

 private:
  std::mutex mutex_;
  std::vector<Activity> work_;
};

}  // namespace yoke::test

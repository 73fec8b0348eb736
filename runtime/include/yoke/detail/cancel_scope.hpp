// Lets long work deep inside a call, such as decoding a file, end when its caller gives up.
#pragma once

#include <functional>

namespace yoke::detail {

/// While it lives, it says whether this thread's work is still wanted. A run has one on each
/// worker.
class CancelScope {
 public:
  /// `check` throws Cancelled once the work is not.
  explicit CancelScope(std::function<void()> check);
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;
  ~CancelScope();

  /// Calls that of the thread's innermost scope, if it has one.
  static void check();

 private:
  std::function<void()> check_;
  const CancelScope* outer_;
};

}  // namespace yoke::detail

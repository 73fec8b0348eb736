// Judges each mark of a watched program. It is pure logic, and its memory does not grow with the
// number of events.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "watch/analysis/listener.hpp"
#include "watch/analysis/timer.hpp"

namespace yoke::watch {

class Judge {
 public:
  /// The listeners must outlive it.
  explicit Judge(std::vector<Listener*> listeners) : listeners_(std::move(listeners)) {}

  /// Events come in the order of their times.
  void put(const Event& event) { timer_.put(event); }

  /// Tells the listeners of the events that need not wait any longer.
  void advance();

  /// Tells them of all the rest.
  void finish();

 private:
  void judge(const Event& event);

  std::vector<Listener*> listeners_;
  Timer timer_;
  std::map<std::uint32_t, Order> processes_;
};

}  // namespace yoke::watch

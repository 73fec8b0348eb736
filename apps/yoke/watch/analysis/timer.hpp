// The GPU's times for a piece of work arrive long after the marks that need them. A Timer holds
// events back, in order, until those times have arrived.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "watch/events/event.hpp"

namespace yoke::watch {

class Timer {
 public:
  /// Some work is never timed. Once this many events are held, the oldest is released with no
  /// times.
  static constexpr std::size_t default_capacity = std::size_t{1} << 17;

  explicit Timer(std::size_t capacity = default_capacity) : capacity_(capacity) {}

  /// `work_timed` and `work_refused` change their `work_sent`, and do not come out again.
  void put(const Event& event);

  /// No more times will come.
  void close() { capacity_ = 0; }

  /// The oldest event, unless it must still wait.
  std::optional<Event> next();

 private:
  using Call = std::pair<std::uint32_t, std::uint64_t>;  ///< A process, and its number for a call.

  std::size_t capacity_;
  std::deque<Event> held_;
  std::map<Call, Event*> work_;
};

}  // namespace yoke::watch

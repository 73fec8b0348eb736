#include "cpu/crew.hpp"

#include <algorithm>
#include <chrono>
#include <new>
#include <thread>

#include "base/backoff.hpp"

namespace yoke::detail {
namespace {

// Long enough for a program's next call. Meanwhile oneTBB cannot give the thread other work.
constexpr std::chrono::microseconds linger_time(100);
// A job that its caller ends in this time would only be slowed by help.
constexpr std::chrono::nanoseconds head_start(1500);
// After this a helper goes back in any case, or a stream of short runs would keep it from all other
// work.
constexpr std::chrono::milliseconds longest_turn(3);

/// The caller of a run can make all its calls, so a want of memory only costs it a helper.
bool try_to(const Crew::Summon& summon) {
  try {
    return summon();
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace

// In sequential order throughout. A helper that leaves lowers `helpers_` and then reads `open_`,
// and a run does the reverse, so one of them sees the other.

void Crew::run(unsigned count, const std::function<void(unsigned)>& work,
               const std::function<bool()>& wanted, const Summon& summon) {
  if (!wanted()) return;
  count_ = count;
  work_ = &work;
  summon_ = &summon;
  returned_ = 0;
  open_ = static_cast<int>(count - 1);
  summon_more();
  work(0);
  while (wanted() && make_a_call()) continue;
  const unsigned started = count - 1 - std::max(open_.exchange(0), 0);
  for (Backoff backoff; returned_ != started;) backoff.wait();
}

void Crew::serve() {
  const Clock::time_point turn_end = Clock::now() + longest_turn;
  do {
    const auto time_to_leave = [&] { return std::min(Clock::now() + linger_time, turn_end); };
    auto leave_at = time_to_leave();
    do {
      if (await_a_call()) {
        leave_at = time_to_leave();
      } else {
        std::this_thread::yield();
      }
    } while (Clock::now() < leave_at);
    --helpers_;
  } while (open_ > 0 && ++helpers_ != 0);
}

// It mostly spins, which takes less from a thread on the same core than yielding does.
bool Crew::await_a_call() {
  for (Backoff backoff; open_ <= 0; backoff.wait()) {
    if (!backoff.is_spinning()) return false;
  }
  for (const auto due = Clock::now() + head_start; Clock::now() < due;) continue;
  return make_a_call();
}

bool Crew::make_a_call() {
  const int open = open_ > 0 ? open_-- : 0;
  if (open <= 0) return false;
  if (open > 1) summon_more();
  (*work_)(count_ - open);
  ++returned_;
  return true;
}

// Two at a time, so that a short job wakes few threads.
void Crew::summon_more() {
  unsigned helpers = helpers_;
  for (int more = 2; more != 0 && helpers < count_ - 1;) {
    if (!helpers_.compare_exchange_weak(helpers, helpers + 1)) continue;
    if (!try_to(*summon_)) {
      --helpers_;
      return;
    }
    ++helpers;
    --more;
  }
}

}  // namespace yoke::detail

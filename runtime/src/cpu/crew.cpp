#include "cpu/crew.hpp"

#include <algorithm>
#include <chrono>
#include <new>

#include "base/backoff.hpp"

namespace yoke::detail {
namespace {

// Long enough for a program's next call. Meanwhile oneTBB cannot give the thread other work.
constexpr std::chrono::microseconds linger_time(100);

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
  do {
    Clock::time_point leave_at = Clock::now() + linger_time;
    for (Backoff backoff; Clock::now() < leave_at; backoff.wait()) {
      if (!make_a_call()) continue;
      leave_at = Clock::now() + linger_time;
      backoff.reset();
    }
    --helpers_;
  } while (open_ > 0 && ++helpers_ != 0);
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

// How a host thread waits for a word that nobody can signal.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/nap.hpp"
#include "yoke/observer.hpp"

namespace yoke::detail {

/// Spins at first, for latency; then yields, in case the awaited thread needs this core; and in a
/// long wait sleeps, so as not to burn a core on it.
class Backoff {
 public:
  void wait() {
    if (rounds_ < spin_rounds) {
      if (++rounds_ == spin_rounds) since_ = Clock::now();
      relax();
    } else if (naps_owed_ != 0) {
      --naps_owed_;
      nap(std::chrono::microseconds(1));
    } else if (const Clock::time_point now = Clock::now();
               now - since_ < std::chrono::milliseconds(10)) {
      std::this_thread::yield();
      // It shares its core, and each yield costs it the other thread's time slice. Waking from a
      // nap moves it to an idle core if there is one; if not, it goes on napping for longer.
      if (Clock::now() - now > std::chrono::microseconds(200))
        naps_owed_ = naps_ = std::min(4 * naps_, most_naps);
    } else {
      nap(std::chrono::microseconds(50));
    }
  }

  [[nodiscard]] bool is_spinning() const { return rounds_ < spin_rounds; }
  void reset() { rounds_ = 0; }

 private:
  static constexpr unsigned spin_rounds = 64;
  static constexpr unsigned most_naps = 1024;

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  unsigned rounds_ = 0;
  unsigned naps_ = 1;
  unsigned naps_owed_ = 0;
  Clock::time_point since_;
};

}  // namespace yoke::detail

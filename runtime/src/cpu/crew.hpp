// How either back end's threads get a run's calls.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "base/on_exit.hpp"

namespace yoke::detail {

/// The helpers of one run at a time. To wake a thread takes longer than a small job does, so a
/// helper lingers for a moment after a run, and joins the next without a word to its back end.
class Crew {
 public:
  /// Has some other thread call serve(), sooner or later; or else returns false.
  using Summon = std::function<bool()>;

  /// As CpuPool::run.
  void run(unsigned count, const std::function<void(unsigned)>& work,
           const std::function<bool()>& wanted, const Summon& summon);
  /// It returns once it has lingered in vain, or has served for some time.
  void serve();

 private:
  bool await_a_call();
  bool make_a_call();
  void summon_more();

  /// The calls that have yet to start; or less than 0 for none. The rest of its cache line is set
  /// before it opens, and stands until each call has returned.
  alignas(64) std::atomic<int> open_{0};
  unsigned count_ = 0;
  const std::function<void(unsigned)>* work_ = nullptr;
  const Summon* summon_ = nullptr;
  /// The helpers that serve, or have been summoned to.
  alignas(64) std::atomic<unsigned> helpers_{0};
  alignas(64) std::atomic<unsigned> returned_{0};
};

/// Runs that overlap have a Team each. They are kept, and the one that ran last runs next.
template <class Team>
class Teams {
 public:
  /// Calls `use(Team&)` with an idle one, which is made from the `arguments` if need be.
  template <class Use, class... Arguments>
  void lend(Use use, const Arguments&... arguments) {
    std::list<Team> own;
    std::unique_lock lock(mutex_);
    if (idle_.empty()) idle_.emplace_back(arguments...);
    own.splice(own.end(), idle_, idle_.begin());
    lock.unlock();
    const OnExit give_back([&] {
      lock.lock();
      idle_.splice(idle_.begin(), own);
    });
    use(own.front());
  }

 private:
  std::mutex mutex_;
  std::list<Team> idle_;
};

}  // namespace yoke::detail

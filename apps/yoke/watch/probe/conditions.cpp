// A hand-over by condition variable.
//
// A thread that finds its condition true never waits, so the mutex has to carry the order too. Most
// mutexes must not: two threads that happen to share a lock, as in the CUDA runtime, do not wait
// for each other's work. So a mutex counts once it has been used with a condition variable.
#include <pthread.h>
#include <threads.h>

#include <array>
#include <atomic>
#include <utility>

#include "watch/probe/next.hpp"
#include "watch/probe/python.hpp"
#include "watch/probe/send.hpp"

namespace yoke::watch {
namespace {

/// A mutex that counts. A later one may take its place, until it is next used with a condition.
/// Relaxed: the mutex orders a release before the lock that needs it.
struct Carrier {
  std::atomic<const void*> mutex;
  std::atomic<std::uint64_t> releases;
};

Carrier& place_of(const void* mutex) {
  static std::array<Carrier, 4093> carriers;
  return carriers[id_of(mutex) % carriers.size()];
}

bool is_carrier(const void* mutex) {
  return place_of(mutex).mutex.load(std::memory_order_relaxed) == mutex;
}

/// What this thread has told of a carrier, so that a loop of locks need send nothing.
struct Told {
  const void* mutex = nullptr;
  std::uint64_t releases = 0;  ///< Those that it has acquired.
  std::uint64_t waits = 0;     ///< Its own waits for a GPU that it has released.
};

thread_local struct {
  int held = 0;
  bool notified = false;  ///< While it held the mutexes that it holds.
  const void* last_unlocked = nullptr;
  const void* unlocker = nullptr;
  std::array<Told, 3> told{};
} locks;

Told& told_of(const void* mutex) {
  Told& told = locks.told[id_of(mutex) % locks.told.size()];
  if (told.mutex != mutex) told = {mutex};
  return told;
}

/// Python's global lock is a condition variable, which every thread takes in turn.
bool may_hand_over(const void* caller) {
  return order_matters() && !is_cuda_code(caller) && !is_python_code(caller);
}

void release(const void* mutex) {
  tell(Kind::released, id_of(mutex));
  told_of(mutex).waits = waits_on_this_thread();
  place_of(mutex).mutex.store(mutex, std::memory_order_relaxed);
  place_of(mutex).releases.fetch_add(1, std::memory_order_relaxed);
}

/// `pthread_` and `thrd_` functions alike give 0 for success.
int locked(int result, const void* mutex) {
  if (result != 0) return result;
  ++locks.held;
  if (!is_carrier(mutex)) return 0;
  const std::uint64_t releases = place_of(mutex).releases.load(std::memory_order_relaxed);
  if (std::exchange(told_of(mutex).releases, releases) != releases) {
    tell(Kind::acquired, id_of(mutex));
  }
  return 0;
}

void unlocking(const void* mutex, const void* caller) {
  // Another thread may get the mutex before this one comes to notify it.
  if (locks.notified ? may_hand_over(caller)
                     : is_carrier(mutex) && told_of(mutex).waits != waits_on_this_thread()) {
    release(mutex);
  }
  if (locks.held > 0) --locks.held;
  locks.notified &= locks.held > 0;
  locks.last_unlocked = mutex;
  locks.unlocker = caller;
}

void notifying(const void* condition, const void* caller) {
  if (!may_hand_over(caller)) return;
  tell(Kind::released, id_of(condition));
  locks.notified = locks.held > 0;
  const void* mutex = locks.last_unlocked;
  if (!locks.notified && mutex != nullptr && may_hand_over(locks.unlocker)) release(mutex);
}

template <class Wait>
int await(const void* condition, const void* mutex, const void* caller, Wait wait) {
  if (!may_hand_over(caller)) return wait();
  place_of(mutex).mutex.store(mutex, std::memory_order_relaxed);
  unlocking(mutex, caller);
  const int result = wait();
  locked(0, mutex);
  if (result == 0) tell(Kind::acquired, id_of(condition));
  return result;
}

}  // namespace

// Each defines a function of POSIX's or of C11's.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations.
#define YOKE_LOCK(name, parameters, ...) \
  YOKE_EXPORT int name parameters { return locked(YOKE_NEXT(name)(__VA_ARGS__), mutex); }
#define YOKE_BEFORE(step, name, parameters)    \
  YOKE_EXPORT int name parameters {            \
    step(object, __builtin_return_address(0)); \
    return YOKE_NEXT(name)(object);            \
  }
#define YOKE_AWAIT(name, parameters, ...)                                                       \
  YOKE_EXPORT int name parameters {                                                             \
    return await(condition, mutex, __builtin_return_address(0),                                 \
                 [&] { return YOKE_NEXT(name)(condition, mutex __VA_OPT__(, ) __VA_ARGS__); }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
// clang-format off
YOKE_LOCK(pthread_mutex_lock, (pthread_mutex_t* mutex) noexcept, mutex)
YOKE_LOCK(pthread_mutex_trylock, (pthread_mutex_t* mutex) noexcept, mutex)
YOKE_LOCK(pthread_mutex_timedlock, (pthread_mutex_t* mutex, const timespec* until) noexcept,
          mutex, until)
YOKE_LOCK(pthread_mutex_clocklock,
          (pthread_mutex_t* mutex, clockid_t clock, const timespec* until) noexcept,
          mutex, clock, until)
YOKE_BEFORE(unlocking, pthread_mutex_unlock, (pthread_mutex_t* object) noexcept)
YOKE_BEFORE(notifying, pthread_cond_signal, (pthread_cond_t* object) noexcept)
YOKE_BEFORE(notifying, pthread_cond_broadcast, (pthread_cond_t* object) noexcept)
YOKE_AWAIT(pthread_cond_wait, (pthread_cond_t* condition, pthread_mutex_t* mutex))
YOKE_AWAIT(pthread_cond_timedwait,
           (pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* until), until)
YOKE_AWAIT(pthread_cond_clockwait,
           (pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
            const timespec* until), clock, until)

YOKE_LOCK(mtx_lock, (mtx_t* mutex), mutex)
YOKE_LOCK(mtx_trylock, (mtx_t* mutex), mutex)
YOKE_LOCK(mtx_timedlock, (mtx_t* mutex, const timespec* until), mutex, until)
YOKE_BEFORE(unlocking, mtx_unlock, (mtx_t* object))
YOKE_BEFORE(notifying, cnd_signal, (cnd_t* object))
YOKE_BEFORE(notifying, cnd_broadcast, (cnd_t* object))
YOKE_AWAIT(cnd_wait, (cnd_t* condition, mtx_t* mutex))
YOKE_AWAIT(cnd_timedwait, (cnd_t* condition, mtx_t* mutex, const timespec* until), until)
// clang-format on

// glibc has two kinds of condition variable. A library that asks for the older gets the newer from
// the functions above, so it must from these as well.
YOKE_EXPORT int pthread_cond_init(pthread_cond_t* condition,
                                  const pthread_condattr_t* attributes) noexcept {
  return YOKE_NEXT(pthread_cond_init)(condition, attributes);
}
YOKE_EXPORT int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  if (may_hand_over(__builtin_return_address(0))) tell(Kind::forgotten, id_of(condition));
  return YOKE_NEXT(pthread_cond_destroy)(condition);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace yoke::watch

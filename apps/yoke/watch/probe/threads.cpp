// What orders one thread after another: creation, joins, semaphores, barriers and OpenMP's regions.
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include <cstdlib>
#include <utility>

#include "watch/probe/next.hpp"
#include "watch/probe/send.hpp"

extern "C" [[gnu::weak]] void __tsan_init();  // NOLINT(bugprone-reserved-identifier)

namespace yoke::watch {
namespace {

int acquired_if_zero(int result, std::uint64_t object) {
  if (result == 0) tell(Kind::acquired, object);
  return result;
}

template <class Result>
struct ThreadStart {
  Result (*body)(void*);
  void* argument;
};

/// A key's destructor runs however its thread ends.
pthread_key_t ending_key() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static pthread_key_t key;
  pthread_once(&once,
               [] { pthread_key_create(&key, [](void*) { send({.kind = Kind::thread_ended}); }); });
  return key;
}

template <class Result>
Result run_thread(void* data) {
  const auto start = *static_cast<ThreadStart<Result>*>(data);
  send({.kind = Kind::thread_began, .object = id_of(data)});
  pthread_setspecific(ending_key(), data);
  std::free(data);
  return start.body(start.argument);
}

/// Calls `create(body, argument)`, with a body that first tells of the thread.
template <class Result, class Create>
int create_thread(ThreadStart<Result> given, int out_of_memory, Create create) {
  // A ThreadSanitizer in the program itself must be the first to run on a new thread.
  const link_map* sanitizer = module_at(reinterpret_cast<const void*>(__tsan_init));
  if (!watched() || (sanitizer != nullptr && *sanitizer->l_name == '\0') ||
      is_cuda_code(reinterpret_cast<const void*>(given.body))) {
    return create(given.body, given.argument);
  }
  auto* start = static_cast<ThreadStart<Result>*>(std::malloc(sizeof given));
  if (start == nullptr) return out_of_memory;
  *start = given;
  tell(Kind::released, id_of(start));
  const int result = create(run_thread<Result>, start);
  if (result != 0) {
    tell(Kind::forgotten, id_of(start));
    std::free(start);
  }
  return result;
}

/// The addresses of its two members serve as the ids of the region's start and end.
struct ParallelRegion {
  void (*body)(void*);
  void* argument;
};

/// The OpenMP region that this thread is in, which stands for its team.
thread_local const ParallelRegion* current_region;

void run_region(void* data) {
  ParallelRegion& region = *static_cast<ParallelRegion*>(data);
  const ParallelRegion* outer = std::exchange(current_region, &region);
  tell(Kind::acquired, id_of(&region.body));
  region.body(region.argument);
  tell(Kind::released, id_of(&region.argument));
  current_region = outer;
}

template <class... Rest>
void run_parallel(NextFor& next, const char* name, ParallelRegion region, Rest... rest) {
  void* real = next.find(name, reinterpret_cast<const void*>(region.body));
  // A program with no OpenMP may have looked the function up, and found the probe's.
  if (real == nullptr) return region.body(region.argument);
  tell(Kind::released, id_of(&region.body));
  reinterpret_cast<void (*)(void (*)(void*), void*, Rest...)>(real)(run_region, &region, rest...);
  tell(Kind::acquired, id_of(&region.argument));
  tell(Kind::forgotten, id_of(&region.body));
  tell(Kind::forgotten, id_of(&region.argument));
}

void pass_barrier(NextFor& next, const char* name, const void* caller) {
  // If the barrier is the tail call of the region's body, `caller` is not in the body's module.
  if (current_region != nullptr) caller = reinterpret_cast<const void*>(current_region->body);
  if (current_region != nullptr) tell(Kind::arrived, id_of(current_region));
  if (void* real = next.find(name, caller)) reinterpret_cast<void (*)()>(real)();
  if (current_region != nullptr) tell(Kind::left, id_of(current_region));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.

YOKE_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                               void* (*body)(void*), void* argument) noexcept {
  return create_thread<void*>({body, argument}, EAGAIN, [&](auto... start) {
    return YOKE_NEXT(pthread_create)(thread, attributes, start...);
  });
}
YOKE_EXPORT int thrd_create(thrd_t* thread, thrd_start_t body, void* argument) {
  return create_thread<int>({body, argument}, thrd_nomem, [&](auto... start) {
    return YOKE_NEXT(thrd_create)(thread, start...);
  });
}

YOKE_EXPORT int pthread_join(pthread_t thread, void** result) {
  return acquired_if_zero(YOKE_NEXT(pthread_join)(thread, result), thread);
}
YOKE_EXPORT int pthread_tryjoin_np(pthread_t thread, void** result) noexcept {
  return acquired_if_zero(YOKE_NEXT(pthread_tryjoin_np)(thread, result), thread);
}
YOKE_EXPORT int pthread_timedjoin_np(pthread_t thread, void** result, const timespec* until) {
  return acquired_if_zero(YOKE_NEXT(pthread_timedjoin_np)(thread, result, until), thread);
}
YOKE_EXPORT int thrd_join(thrd_t thread, int* result) {
  return acquired_if_zero(YOKE_NEXT(thrd_join)(thread, result), thread);
}

// Before Python 3.13, its locks and so its joins are semaphores.

YOKE_EXPORT int sem_post(sem_t* semaphore) noexcept {
  tell(Kind::released, id_of(semaphore));
  return YOKE_NEXT(sem_post)(semaphore);
}
YOKE_EXPORT int sem_wait(sem_t* semaphore) {
  return acquired_if_zero(YOKE_NEXT(sem_wait)(semaphore), id_of(semaphore));
}
YOKE_EXPORT int sem_trywait(sem_t* semaphore) noexcept {
  return acquired_if_zero(YOKE_NEXT(sem_trywait)(semaphore), id_of(semaphore));
}
YOKE_EXPORT int sem_timedwait(sem_t* semaphore, const timespec* until) {
  return acquired_if_zero(YOKE_NEXT(sem_timedwait)(semaphore, until), id_of(semaphore));
}
YOKE_EXPORT int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* until) {
  return acquired_if_zero(YOKE_NEXT(sem_clockwait)(semaphore, clock, until), id_of(semaphore));
}
YOKE_EXPORT int sem_destroy(sem_t* semaphore) noexcept {
  tell(Kind::forgotten, id_of(semaphore));
  return YOKE_NEXT(sem_destroy)(semaphore);
}

YOKE_EXPORT int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  tell(Kind::arrived, id_of(barrier));
  const int result = YOKE_NEXT(pthread_barrier_wait)(barrier);
  tell(Kind::left, id_of(barrier));
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// GCC's ways to start a region differ only in the whole numbers that follow its body and argument.
// These have up to six, and to pass on more than a function takes does no harm.
#define YOKE_REGION(name)                                                                    \
  YOKE_EXPORT void name(void (*body)(void*), void* argument, long a, long b, long c, long d, \
                        long e, long f) {                                                    \
    thread_local NextFor next;                                                               \
    run_parallel(next, #name, {body, argument}, a, b, c, d, e, f);                           \
  }
#define YOKE_BARRIER(name)                                  \
  YOKE_EXPORT void name() {                                 \
    thread_local NextFor next;                              \
    pass_barrier(next, #name, __builtin_return_address(0)); \
  }

YOKE_REGION(GOMP_parallel)
YOKE_REGION(GOMP_parallel_sections)
YOKE_REGION(GOMP_parallel_loop_dynamic)
YOKE_REGION(GOMP_parallel_loop_guided)
YOKE_REGION(GOMP_parallel_loop_runtime)
YOKE_REGION(GOMP_parallel_loop_nonmonotonic_dynamic)
YOKE_REGION(GOMP_parallel_loop_nonmonotonic_guided)
YOKE_REGION(GOMP_parallel_loop_nonmonotonic_runtime)
YOKE_REGION(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
YOKE_BARRIER(GOMP_barrier)
YOKE_BARRIER(GOMP_loop_end)
YOKE_BARRIER(GOMP_sections_end)

}  // namespace yoke::watch

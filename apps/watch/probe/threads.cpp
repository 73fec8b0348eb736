// What orders one thread after another: creation, joins, semaphores, barriers and OpenMP's regions.
#include <pthread.h>
#include <semaphore.h>

#include <cstdlib>
#include <utility>

#include "watch/probe/gpu.hpp"
#include "watch/probe/next.hpp"
#include "watch/probe/send.hpp"

namespace yoke::watch {
namespace {

/// Until there is GPU work, a thread has nothing to pass on.
void tell(Kind kind, std::uint64_t object) {
  if (gpu_attached()) send({.kind = kind, .object = object});
}

int acquired_if_zero(int result, std::uint64_t object) {
  if (result == 0) tell(Kind::acquired, object);
  return result;
}

struct ThreadStart {
  void* (*body)(void*);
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

void* run_thread(void* data) {
  const ThreadStart start = *static_cast<ThreadStart*>(data);
  send({.kind = Kind::thread_began, .object = id_of(data)});
  pthread_setspecific(ending_key(), data);
  std::free(data);
  return start.body(start.argument);
}

/// The addresses of its two members stand for its start and its end.
struct ParallelRegion {
  void (*body)(void*);
  void* argument;
};

/// The body of the OpenMP region that this thread is in. A barrier may be that body's tail call.
thread_local const void* region_body;

void run_region(void* data) {
  ParallelRegion& region = *static_cast<ParallelRegion*>(data);
  const void* outer = std::exchange(region_body, reinterpret_cast<const void*>(region.body));
  tell(Kind::acquired, id_of(&region.body));
  region.body(region.argument);
  tell(Kind::released, id_of(&region.argument));
  region_body = outer;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.

YOKE_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                               void* (*body)(void*), void* argument) noexcept {
  if (!watched() || is_cuda_code(reinterpret_cast<const void*>(body))) {
    return YOKE_NEXT(pthread_create)(thread, attributes, body, argument);
  }
  auto* start = static_cast<ThreadStart*>(std::malloc(sizeof(ThreadStart)));
  if (start == nullptr) return EAGAIN;
  *start = {body, argument};
  tell(Kind::released, id_of(start));
  const int result = YOKE_NEXT(pthread_create)(thread, attributes, run_thread, start);
  if (result != 0) {
    tell(Kind::forgotten, id_of(start));
    std::free(start);
  }
  return result;
}

YOKE_EXPORT int pthread_join(pthread_t thread, void** result) {
  return acquired_if_zero(YOKE_NEXT(pthread_join)(thread, result), thread);
}

// Python's locks, and so its joins and queues, are semaphores.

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
  tell(Kind::released, id_of(barrier));
  const int result = YOKE_NEXT(pthread_barrier_wait)(barrier);
  tell(Kind::acquired, id_of(barrier));
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

YOKE_EXPORT void GOMP_parallel(void (*body)(void*), void* argument, unsigned threads,
                               unsigned flags) {
  thread_local NextFor next;
  auto* real = reinterpret_cast<decltype(&GOMP_parallel)>(
      next.find("GOMP_parallel", reinterpret_cast<const void*>(body)));
  ParallelRegion region{body, argument};
  tell(Kind::released, id_of(&region.body));
  real(run_region, &region, threads, flags);
  tell(Kind::acquired, id_of(&region.argument));
  tell(Kind::forgotten, id_of(&region.body));
  tell(Kind::forgotten, id_of(&region.argument));
}

YOKE_EXPORT void GOMP_barrier() {
  thread_local NextFor next;
  void* real =
      next.find("GOMP_barrier", region_body != nullptr ? region_body : __builtin_return_address(0));
  tell(Kind::released, id_of(real));
  reinterpret_cast<void (*)()>(real)();
  tell(Kind::acquired, id_of(real));
}

}  // namespace yoke::watch

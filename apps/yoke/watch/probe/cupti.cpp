// Attaches CUPTI, which calls back at the driver's calls and records when the GPU ran their work.
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "watch/probe/driver_calls.hpp"
#include "watch/probe/gpu.hpp"
#include "watch/probe/next.hpp"
#include "watch/probe/send.hpp"

/// CUPTI is loaded only into a process that uses CUDA, and may be missing.
#define YOKE_CUPTI(function) reinterpret_cast<decltype(&(function))>(dlsym(cupti, #function))

namespace yoke::watch {
namespace {

void* cupti;
CUpti_SubscriberHandle subscriber;
pid_t attached_process;
/// Looked up once, in advance. dlsym takes the loader's lock, and a thread that is waiting for
/// CUPTI may hold it.
decltype(&cuptiActivityGetNextRecord) next_record;

CopyKind route_of(std::uint8_t copy_kind) {
  switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return CopyKind::to_gpu;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return CopyKind::from_gpu;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
      return CopyKind::unknown;
    default:
      return CopyKind::on_gpu;
  }
}

template <class Activity>
void send_times(const CUpti_Activity* any) {
  const auto& record = *reinterpret_cast<const Activity*>(any);
  if (record.end == 0) return;  // It had not ended when the program did.
  Event event{.kind = Kind::work_timed,
              .object = record.correlationId,
              .begin = record.start,
              .end = record.end};
  if constexpr (requires { record.bytes; }) event.amount = record.bytes;
  if constexpr (requires { record.copyKind; }) event.route = route_of(record.copyKind);
  send(event);
}

struct Recorded {
  CUpti_ActivityKind kind;
  void (*send)(const CUpti_Activity*);
};

// Later versions of these records only add members at the end.
constexpr std::array<Recorded, 5> recorded{{
    {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, send_times<CUpti_ActivityKernel9>},
    {CUPTI_ACTIVITY_KIND_MEMCPY, send_times<CUpti_ActivityMemcpy6>},
    {CUPTI_ACTIVITY_KIND_MEMCPY2, send_times<CUpti_ActivityMemcpyPtoP4>},
    {CUPTI_ACTIVITY_KIND_MEMSET, send_times<CUpti_ActivityMemset4>},
    {CUPTI_ACTIVITY_KIND_GRAPH_TRACE, send_times<CUpti_ActivityGraphTrace2>},
}};

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = std::size_t{1} << 20;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*size));
  *most_records = 0;
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t used) {
  for (CUpti_Activity* record = nullptr; next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
    for (const Recorded& each : recorded) {
      if (each.kind == record->kind) each.send(record);
    }
  }
  std::free(buffer);
}

void on_callback(void* /*data*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* call) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && is_of_interest(id)) {
    on_driver_call(id, *static_cast<const CUpti_CallbackData*>(call));
  }
}

/// Locked for each flush. The last flush leaves it locked, so that none runs while the driver shuts
/// down.
pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;

/// CUPTI hands over only full buffers by itself, and a crash loses what it holds.
void* flush_now_and_then(void* /*data*/) {
  const auto flush = YOKE_CUPTI(cuptiActivityFlushAll);
  for (;;) {
    usleep(50'000);
    pthread_mutex_lock(&flushing);
    flush(0);
    pthread_mutex_unlock(&flushing);
  }
}

void flush_at_exit() {
  if (getpid() != attached_process) return;
  pthread_mutex_lock(&flushing);
  std::uint32_t enabled = 0;
  YOKE_CUPTI(cuptiGetCallbackState)(&enabled, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
  if (enabled == 0) send({.kind = Kind::blind}, "a profiler in the program took CUPTI over");
  YOKE_CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void start_flushing() {
  attached_process = getpid();
  static_cast<void>(std::atexit(flush_at_exit));
  // The program's signals are not for this thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  YOKE_NEXT(pthread_create)(&thread, nullptr, flush_now_and_then, nullptr);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

CUptiResult subscribe() {
  CUptiResult result = YOKE_CUPTI(cuptiSubscribe)(&subscriber, on_callback, nullptr);
  const auto then = [&](auto* step, auto... arguments) {
    if (result == CUPTI_SUCCESS) result = step(arguments...);
  };
  for (CUpti_CallbackId id = 0; id < CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
    if (!is_of_interest(id)) continue;
    then(YOKE_CUPTI(cuptiEnableCallback), 1U, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  then(YOKE_CUPTI(cuptiActivityRegisterTimestampCallback), now);
  then(YOKE_CUPTI(cuptiActivityRegisterCallbacks), give_buffer, take_buffer);
  for (const Recorded& each : recorded) then(YOKE_CUPTI(cuptiActivityEnable), each.kind);
  return result;
}

const char* failure(const char* what, const char* cause) {
  static std::array<char, 512> text;
  static_cast<void>(std::snprintf(text.data(), text.size(), "%s (%s)", what, cause));
  return text.data();
}

}  // namespace

const char* start_cupti() {
  cupti = dlopen(YOKE_CUPTI_LIBRARY, RTLD_NOW);
  if (cupti == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): its text is the thread's own.
    return failure("CUPTI cannot be loaded; put its folder in LD_LIBRARY_PATH", dlerror());
  }
  next_record = YOKE_CUPTI(cuptiActivityGetNextRecord);
  const CUptiResult result = subscribe();
  if (result == CUPTI_SUCCESS) {
    start_flushing();
    return nullptr;
  }
  const char* name = "an unknown error";
  YOKE_CUPTI(cuptiGetResultString)(result, &name);
  const bool busy = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return failure(busy ? "CUPTI is in use by another tool" : "CUPTI did not start", name);
}

}  // namespace yoke::watch

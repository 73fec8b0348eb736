#include "watch/probe/driver_calls.hpp"

#include <array>

#include "watch/probe/send.hpp"

namespace yoke::watch {
namespace {

enum class Meaning : std::uint8_t {
  none,
  kernel,
  graph,
  memset,
  copy,
  blocking_copy,
  device_sync,
  device_reset,
  stream_sync,
  stream_query,
  event_sync,
  event_query,
  make_stream,
  begin_capture,
  end_capture,
  record_event,
  stream_wait_event,
  destroy_event,
};

/// Copies whichever of a stream, an event and a context the call's parameters have.
template <class Parameters>
void read_parameters(const void* data, Event& event) {
  const auto& given = *static_cast<const Parameters*>(data);
  if constexpr (requires { given.hStream; }) event.stream = id_of(given.hStream);
  if constexpr (requires { given.config; }) {
    if (given.config != nullptr) event.stream = id_of(given.config->hStream);
  }
  if constexpr (requires { given.phStream; }) {
    if (given.phStream != nullptr) event.stream = id_of(*given.phStream);
    if constexpr (requires { given.Flags; }) {
      event.non_blocking = (given.Flags & CU_STREAM_NON_BLOCKING) != 0;
    } else {
      event.non_blocking = (given.flags & CU_STREAM_NON_BLOCKING) != 0;
    }
  }
  if constexpr (requires { given.hEvent; }) event.object = id_of(given.hEvent);
  if constexpr (requires { given.hEnd; }) event.object = id_of(given.hEnd);
  if constexpr (requires { given.ctx; }) {
    if (given.ctx != nullptr) event.context = id_of(given.ctx);
  }
}

struct DriverCall {
  Meaning meaning = Meaning::none;
  void (*read)(const void*, Event&) = nullptr;
  std::uint64_t default_stream = legacy_stream;
};

// A call has a twin for code that is compiled with a default stream for each thread.
#define YOKE_CALL(name, meaning, ...)       \
  calls[CUPTI_DRIVER_TRACE_CBID_##name] = { \
      Meaning::meaning, read_parameters<name##_params> __VA_OPT__(, ) __VA_ARGS__}
#define YOKE_TWINS(name, suffix, meaning) \
  YOKE_CALL(name, meaning), YOKE_CALL(name##suffix, meaning, per_thread_stream)
#define YOKE_ASYNC(name, meaning) YOKE_TWINS(name, _ptsz, meaning)
#define YOKE_PLAIN(name, meaning) YOKE_TWINS(name, _ptds, meaning)
#define YOKE_MEMSET(shape) \
  YOKE_PLAIN(cuMemset##shape##_v2, memset), YOKE_ASYNC(cuMemset##shape##Async, memset)
#define YOKE_COPY(shape, meaning) \
  YOKE_PLAIN(cuMemcpy##shape##_v2, meaning), YOKE_ASYNC(cuMemcpy##shape##Async_v2, copy)

constexpr auto driver_calls = [] {
  std::array<DriverCall, CUPTI_DRIVER_TRACE_CBID_SIZE> calls{};
  YOKE_ASYNC(cuLaunchKernel, kernel);
  YOKE_ASYNC(cuLaunchKernelEx, kernel);
  YOKE_ASYNC(cuLaunchCooperativeKernel, kernel);
  YOKE_ASYNC(cuGraphLaunch, graph);

  // No memset waits for the GPU, and no copy within or between GPUs.
  YOKE_MEMSET(D8), YOKE_MEMSET(D16), YOKE_MEMSET(D32);
  YOKE_MEMSET(D2D8), YOKE_MEMSET(D2D16), YOKE_MEMSET(D2D32);
  YOKE_COPY(HtoD, blocking_copy), YOKE_COPY(DtoH, blocking_copy), YOKE_COPY(DtoD, copy);
  YOKE_COPY(HtoA, blocking_copy), YOKE_COPY(AtoH, blocking_copy);
  YOKE_COPY(2D, blocking_copy), YOKE_COPY(3D, blocking_copy);
  YOKE_PLAIN(cuMemcpy2DUnaligned_v2, blocking_copy);
  YOKE_PLAIN(cuMemcpy, blocking_copy), YOKE_ASYNC(cuMemcpyAsync, copy);
  YOKE_PLAIN(cuMemcpyDtoA_v2, copy), YOKE_PLAIN(cuMemcpyAtoD_v2, copy);
  YOKE_PLAIN(cuMemcpyAtoA_v2, copy);
  YOKE_ASYNC(cuMemPrefetchAsync, copy), YOKE_ASYNC(cuMemPrefetchAsync_v2, copy);
  YOKE_PLAIN(cuMemcpyPeer, copy), YOKE_ASYNC(cuMemcpyPeerAsync, copy);
  YOKE_PLAIN(cuMemcpy3DPeer, copy), YOKE_ASYNC(cuMemcpy3DPeerAsync, copy);

  calls[CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize] = {Meaning::device_sync};
  YOKE_CALL(cuCtxDestroy_v2, device_reset);
  YOKE_CALL(cuDevicePrimaryCtxReset, device_reset);
  YOKE_CALL(cuDevicePrimaryCtxReset_v2, device_reset);
  YOKE_ASYNC(cuStreamSynchronize, stream_sync);
  YOKE_ASYNC(cuStreamQuery, stream_query);
  YOKE_CALL(cuEventSynchronize, event_sync);
  YOKE_CALL(cuEventQuery, event_query);
  YOKE_CALL(cuEventElapsedTime, event_query), YOKE_CALL(cuEventElapsedTime_v2, event_query);

  YOKE_CALL(cuGreenCtxStreamCreate, make_stream);
  YOKE_CALL(cuStreamCreate, make_stream), YOKE_CALL(cuStreamCreateWithPriority, make_stream);
  YOKE_ASYNC(cuStreamBeginCapture_v2, begin_capture);
  YOKE_ASYNC(cuStreamBeginCaptureToGraph, begin_capture);
  YOKE_ASYNC(cuStreamEndCapture, end_capture);
  YOKE_ASYNC(cuEventRecord, record_event), YOKE_ASYNC(cuEventRecordWithFlags, record_event);
  YOKE_ASYNC(cuStreamWaitEvent, stream_wait_event);
  YOKE_CALL(cuEventDestroy_v2, destroy_event);
  YOKE_ASYNC(cuMemcpyBatchAsync, copy), YOKE_ASYNC(cuMemcpy3DBatchAsync, copy);
#if CUDA_VERSION >= 13000
  YOKE_ASYNC(cuMemcpyBatchAsync_v2, copy), YOKE_ASYNC(cuMemcpy3DBatchAsync_v2, copy);
  YOKE_CALL(cuCtxSynchronize_v2, device_sync);
#endif
  return calls;
}();

/// One end of one call.
class CallReport {
 public:
  CallReport(const DriverCall& known, const CUpti_CallbackData& call)
      : call_(call),
        begins_(call.callbackSite == CUPTI_API_ENTER),
        succeeded_(!begins_ && *static_cast<CUresult*>(call.functionReturnValue) == CUDA_SUCCESS) {
    event_.context = id_of(call.context);
    if (known.read != nullptr) known.read(call.functionParams, event_);
    if (event_.stream == 0) event_.stream = known.default_stream;
  }

  /// It is sent as the call begins, since the GPU may start on it before the call ends.
  void work(WorkKind kind, const char* name = nullptr) {
    event_.work = kind;
    event_.object = call_.correlationId;
    if (begins_) {
      send_from_here(as(Kind::work_sent), name != nullptr ? name : "");
    } else if (!succeeded_) {
      send(as(Kind::work_refused));
    }
  }

  /// It covers only the work that was sent before it began. One with no name is not listed.
  void wait(WaitKind scope, std::string_view name = {}) {
    event_.scope = scope;
    if (begins_) {
      send(as(Kind::wait_began));
    } else if (succeeded_) {
      name.empty() ? send(as(Kind::wait_ended)) : send_from_here(as(Kind::wait_ended), name);
    }
  }

  void at_once(Kind kind) {
    if (begins_) send(as(kind));
  }

  void once_done(Kind kind) {
    if (succeeded_) send(as(kind));
  }

 private:
  const Event& as(Kind kind) {
    event_.kind = kind;
    return event_;
  }

  const CUpti_CallbackData& call_;
  bool begins_;
  bool succeeded_;
  Event event_;
};

}  // namespace

bool is_of_interest(CUpti_CallbackId call) {
  return call < driver_calls.size() && driver_calls[call].meaning != Meaning::none;
}

void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  CallReport report(driver_calls[id], call);
  switch (driver_calls[id].meaning) {
    case Meaning::none:
      return;
    case Meaning::kernel:
      return report.work(WorkKind::kernel, call.symbolName);
    case Meaning::graph:
      return report.work(WorkKind::graph);
    case Meaning::memset:
      return report.work(WorkKind::memset);
    case Meaning::copy:
      return report.work(WorkKind::copy);
    case Meaning::blocking_copy:
      report.work(WorkKind::copy);
      return report.wait(WaitKind::copy, "cudaMemcpy");
    case Meaning::device_sync:
      return report.wait(WaitKind::device, "cudaDeviceSynchronize");
    case Meaning::device_reset:
      return report.wait(WaitKind::device);
    case Meaning::stream_sync:
      return report.wait(WaitKind::stream, "cudaStreamSynchronize");
    case Meaning::stream_query:
      return report.wait(WaitKind::stream);
    case Meaning::event_sync:
      return report.wait(WaitKind::event, "cudaEventSynchronize");
    case Meaning::event_query:
      return report.wait(WaitKind::event);
    case Meaning::make_stream:
      return report.once_done(Kind::stream_made);
    case Meaning::begin_capture:
      return report.once_done(Kind::capture_began);
    case Meaning::record_event:
      return report.once_done(Kind::event_recorded);
    case Meaning::stream_wait_event:
      return report.once_done(Kind::stream_waited);
    // These two hold even if the call fails, and the event's handle may be reused once it returns.
    case Meaning::end_capture:
      return report.at_once(Kind::capture_ended);
    case Meaning::destroy_event:
      return report.at_once(Kind::forgotten);
  }
}

}  // namespace yoke::watch

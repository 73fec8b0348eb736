// The jobs of yoke's own runtime, which calls these if it finds them. Each side of a job is one
// piece of work, on a stream of its own. So a job is judged alike on a real and an emulated GPU.
#include "watch/probe/next.hpp"
#include "watch/probe/send.hpp"

namespace yoke::watch {
namespace {

/// CUDA does not number a call as high as this object.
Event about(const void* side, Kind kind) {
  return {.kind = kind,
          .scope = WaitKind::stream,
          .context = jobs_context,
          .stream = id_of(side),
          .object = id_of(side) | std::uint64_t{1} << 63};
}

void send_side(const void* side, WorkKind kind, const char* job) {
  expect_work();
  Event event = about(side, Kind::work_sent);
  event.work = kind;
  send_from_here(event, job);
}

}  // namespace

/// `side` is any address that stands for it until its times have been told.
YOKE_EXPORT void yoke_watch_side_began(const void* side, bool on_gpu, const char* job) {
  send_side(side, on_gpu ? WorkKind::gpu_side : WorkKind::cpu_side, job);
}

YOKE_EXPORT void yoke_watch_chain_began(const void* side) {
  send_side(side, WorkKind::chain, "chain");
}

YOKE_EXPORT void yoke_watch_side_awaited(const void* side) {
  send(about(side, Kind::wait_began));
  send(about(side, Kind::wait_ended));
}

/// An `end` of 0 says that the side took no part after all.
YOKE_EXPORT void yoke_watch_side_timed(const void* side, Time begin, Time end) {
  Event event = about(side, end != 0 ? Kind::work_timed : Kind::work_refused);
  event.begin = begin;
  event.end = end;
  send(event);
}

/// The calling thread works for a job until it leaves, with the result of this call.
YOKE_EXPORT Time yoke_watch_enter_job() { return exchange_in_job_since(now()); }
YOKE_EXPORT void yoke_watch_leave_job(Time outer) { exchange_in_job_since(outer); }

}  // namespace yoke::watch

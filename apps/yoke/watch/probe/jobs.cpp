// The jobs of yoke's own runtime, which calls these if it finds them. Each side of a job is one
// piece of work, on a stream of its own. So a job is judged alike on a real and an emulated GPU.
#include <atomic>

#include "watch/probe/next.hpp"
#include "watch/probe/send.hpp"

namespace yoke::watch {
namespace {

std::atomic<int> open_jobs;

/// CUDA has no context with this handle, so none of its syncs covers a job.
constexpr std::uint64_t jobs_context = 1;

/// Nor does it number a call as high as an address.
Event about(const void* side, Kind kind) {
  return {.kind = kind,
          .scope = WaitKind::stream,
          .context = jobs_context,
          .stream = id_of(side),
          .object = id_of(side) | std::uint64_t{1} << 63};
}

}  // namespace

/// `side` is any address that stands for it until its times have been told.
YOKE_EXPORT void yoke_watch_side_began(const void* side, bool on_gpu, const char* job) {
  expect_work();
  Event event = about(side, Kind::work_sent);
  event.work = on_gpu ? WorkKind::gpu_side : WorkKind::cpu_side;
  send_from_here(event, job);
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

YOKE_EXPORT void yoke_watch_count_jobs(int change) { open_jobs += change; }

/// The runtime tells of a job only through those observers.
YOKE_EXPORT void yoke_watch_emulated_gpu_runs() {
  if (open_jobs != 0) return;
  send({.kind = Kind::blind},
       "a job ran on the emulated GPU with no yoke::Stats or M5ops to observe it");
}

}  // namespace yoke::watch

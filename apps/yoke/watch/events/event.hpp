// What the probe in a watched program tells `yoke watch`.
#pragma once

#include <cstdint>

namespace yoke::watch {

/// Nanoseconds on CLOCK_MONOTONIC, which all processes share.
using Time = std::uint64_t;

constexpr double seconds(Time time) { return static_cast<double>(time) * 1e-9; }

/// A string's number among the watcher's Texts. The empty one is 0.
using TextId = std::uint32_t;

/// Beside each are the members of Event that it uses.
enum class Kind : std::uint8_t {
  process_began,  ///< name. An exec begins its process anew.
  process_ended,
  blind,  ///< name: why the GPU's work cannot be seen.
  mark,   ///< hook, name, stack, object: the work id, amount: the process's CPU time.

  // What a thread knew when it released an object, another knows once it has acquired it.
  released,      ///< object
  acquired,      ///< object
  forgotten,     ///< object, which may be a CUDA event.
  offered,       ///< It released something whose acquiring cannot be seen.
  arrived,       ///< object: a barrier.
  left,          ///< object: the same.
  thread_began,  ///< object: that which its parent released.
  thread_ended,  ///< It releases its own id, for a join to acquire.

  stream_made,     ///< context, stream, non_blocking
  capture_began,   ///< context, stream
  capture_ended,   ///< context, stream
  event_recorded,  ///< context, stream, object: the event.
  stream_waited,   ///< context, stream, object: the event.

  work_sent,     ///< context, stream, work, name, stack, object: a number for this call.
  work_refused,  ///< object
  work_timed,    ///< object, begin, end, route, amount: the bytes.

  wait_began,  ///< scope, and the context, stream or object that it names.
  wait_ended,  ///< name and stack, unless it was only a query. A wait that fails does not end.
};

enum class Hook : std::uint8_t { clock, reset, dump, dump_reset, work_begin, work_end };
enum class WorkKind : std::uint8_t { kernel, copy, memset, graph, cpu_side, gpu_side, chain };
enum class CopyKind : std::uint8_t { unknown, to_gpu, from_gpu, on_gpu };
enum class WaitKind : std::uint8_t { device, stream, event, copy };

/// Whether it is all that the CPU or the GPU does of a job on yoke's runtime. A chain has one side,
/// which stands for the loops that it may be holding back.
constexpr bool is_side(WorkKind kind) {
  return kind == WorkKind::cpu_side || kind == WorkKind::gpu_side || kind == WorkKind::chain;
}

constexpr bool is_on_gpu(WorkKind kind) {
  return kind != WorkKind::cpu_side && kind != WorkKind::chain;
}

/// That of the sides. CUDA has no context with this handle, so none of its syncs covers a job.
constexpr std::uint64_t jobs_context = 1;

// CUDA's own handles for its two default streams.
constexpr std::uint64_t legacy_stream = 1;
constexpr std::uint64_t per_thread_stream = 2;

struct Event {
  Kind kind{};
  Hook hook{};
  WorkKind work{};
  CopyKind route{};
  WaitKind scope{};
  bool non_blocking = false;
  std::uint32_t process = 0;
  std::uint64_t thread = 0;
  Time time = 0;
  Time in_job_since = 0;  ///< When its thread began to work for the innermost job, if it does.
  std::uint64_t context = 0;
  std::uint64_t stream = 0;
  std::uint64_t object = 0;
  std::uint64_t amount = 0;
  Time begin = 0;
  Time end = 0;  ///< 0 if the work's times are not known.
  TextId name = 0;
  /// The program's own frames, innermost first, a line each:
  ///
  ///     1a2b /path/of/module     an address in hex; with no path, in the module before
  ///     =12 function /path.py    a line of Python
  ///     ^12 function /path.py    the same, in a generator that is a context manager
  ///     ~12 function /path.py    somewhere after that line
  TextId stack = 0;
};

}  // namespace yoke::watch

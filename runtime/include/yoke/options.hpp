// What a caller can choose: once for a Runtime, and for each run.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>
#include <vector>

#include "yoke/view.hpp"

struct CUstream_st;

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace yoke {

class Observer;

/// A cudaStream_t, without the CUDA headers.
using Stream = CUstream_st*;

/// How tasks are shared between the CPU and the GPU.
enum class Policy : std::uint8_t {
  automatic,     ///< On demand, sized from measured rates. Leaves out a side that slows the job.
  dynamic,       ///< On demand. Each side gets at least one claim.
  static_split,  ///< The CPU gets floor(tasks * alpha) tasks and the GPU the rest.
  cpu,
  gpu,
};

/// How leases reach the GPU.
enum class Launch : std::uint8_t {
  automatic,
  resident,   ///< One persistent kernel for the whole run, which is fed through mapped memory.
  per_lease,  ///< One finite launch for each lease.
};

enum class CpuBackend : std::uint8_t { tbb, threads };

/// A stand-in for a GPU. Host threads play its blocks: they follow the GPU's protocol, but run the
/// workload's CPU body. Its memory is its own, and holds garbage until something is copied in.
/// It says nothing about whether a kernel works.
struct EmulatedGpu {
  unsigned blocks = 2;
  /// Added to each task, to make a slower device.
  std::chrono::nanoseconds task_delay{};
  /// Called from any thread before each step of the protocol, with the step's name. Sleep to
  /// delay the step; throw to make the device fail there. docs/protocol.md lists the steps.
  std::function<void(std::string_view step)> on_step{};
  /// Above 0, it starts as CUDA does: only when it is needed, and this slowly.
  std::chrono::nanoseconds start_delay{};
  /// 0 for no limit.
  std::uint64_t memory_bytes = 0;
  bool watchdog = false;  ///< For GpuInfo.
};

/// The GPUs of a Runtime. The default is CUDA device 0, if there is one.
struct Devices {
  std::optional<std::vector<int>> cuda_ids{};
  std::vector<EmulatedGpu> emulated_gpus{};

  static Devices none() { return cuda({}); }
  static Devices cuda(std::vector<int> ids) { return {std::move(ids), {}}; }
  static Devices emulated(std::vector<EmulatedGpu> gpus = std::vector<EmulatedGpu>(1)) {
    return {std::vector<int>{}, std::move(gpus)};
  }
};

inline constexpr unsigned max_threads = 4096;
inline constexpr unsigned max_blocks = 1U << 20;

struct RuntimeOptions {
  /// CPU workers, the calling thread included. The default is one for each core. Where they would
  /// just fill the cores, a run leaves one core to each feeder that will be busy.
  unsigned threads = 0;
  CpuBackend cpu_backend = CpuBackend::tbb;
  Devices devices{};
  /// The default logs warnings to stderr.
  std::shared_ptr<spdlog::logger> logger{};
  /// The most bytes that Arrays may keep on each GPU. The default is most of what is free.
  std::optional<std::uint64_t> gpu_memory{};
};

/// Fills `to` with the input from byte `offset` on. Workers call it concurrently, for whole tasks,
/// and again for those of a GPU that fails. What it throws fails the run.
using InputReader = std::function<void(std::uint64_t offset, std::span<std::byte> to)>;

struct RunOptions {
  Policy policy = Policy::automatic;
  /// The CPU's share, from 0 to 1, which makes the default policy Policy::static_split and goes
  /// with no other. Without it a static split is even.
  std::optional<double> alpha{};
  Launch launch = Launch::automatic;
  /// Blocks in the grid, and threads in each (a multiple of 32, up to 1024). 0 lets yoke choose.
  unsigned blocks = 0;
  unsigned block_threads = 0;
  /// They must outlive the run.
  std::vector<Observer*> observers{};
  /// Either of these ends the run with Cancelled, once the claims in hand are done.
  std::stop_token stop{};
  std::optional<std::chrono::nanoseconds> timeout{};
  /// Puts the GPU's work on this stream, behind what is already there. Needs a single GPU.
  /// The CPU side does not wait for the stream. Without it, a job on GPU memory comes behind the
  /// default stream, and so behind every stream that is not cudaStreamNonBlocking.
  std::optional<Stream> cuda_stream{};
  /// Runs the CPU workers in the calling thread's oneTBB arena instead of the runtime's own.
  bool callers_arena = false;
  /// Streams the job's one input that is not in memory, such as a file. Give the workload a view
  /// that has the size and null data. Only a few MiB of it are held at a time.
  InputReader read_input{};
  /// Each is the bytes() of an Array, which must outlive the run. If the job writes none of one and
  /// reads it as a span, it gets the rows that the GPU keeps, as if it had named the Array.
  std::vector<Bytes> arrays{};
};

}  // namespace yoke

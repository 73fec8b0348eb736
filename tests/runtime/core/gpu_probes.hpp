// The parts of the runtime's GPU tests that need nvcc. None is called without a GPU.
#pragma once

#include <cstdint>
#include <memory>

#include "yoke/workload.hpp"

namespace yoke::test {

enum class KernelFault : std::uint8_t {
  none,
  trap,           ///< The kernel faults.
  bad_launch,     ///< The launch is refused.
  out_of_memory,  ///< The setup asks for more GPU memory than there is.
  never_publish,  ///< The kernel breaks the rules of the tile flags.
};

/// A kernel that adds 1 to `*tasks_run` for each task, and follows the chain if the job is in
/// place.
Kernel counting_kernel(GpuContext& gpu, std::uint64_t* tasks_run, KernelFault fault, bool in_place);

std::int64_t free_gpu_memory();

/// Host memory from cudaMallocHost, and a stream, that yoke did not make.
std::shared_ptr<void> foreign_pinned_memory(std::size_t bytes);
std::shared_ptr<CUstream_st> foreign_stream();
Stream stream_per_thread();
/// A context that is not the device's primary one. It is current while it lasts.
std::shared_ptr<void> foreign_context();
void* current_context();
/// Enqueues a kernel that idles for some milliseconds and then fills `bytes` with `value`.
void fill_slowly(Stream stream, DeviceSpan<std::uint8_t> bytes, std::uint8_t value);

}  // namespace yoke::test

// Turns a device function object into a GPU body. Compile with nvcc.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "yoke/block.cuh"
#include "yoke/check_cuda.hpp"
#include "yoke/gpu.hpp"

namespace yoke {
namespace detail {

/// Each program and plugin has a CUDA runtime of its own, and only a handle is good in all.
template <class Function>
void* handle_of(Function* kernel) {
  cudaKernel_t handle = nullptr;
  check_cuda(cudaGetKernel(&handle, kernel), "cudaGetKernel");
  return handle;
}

}  // namespace detail

/// `body` is copied to each GPU thread byte for byte, so a member can hold that thread's state.
/// All the threads of a block call:
///
///     __device__ void begin();                  // optional: when the block starts
///     __device__ void operator()(yoke::Block&); // for each task that the block draws
///     __device__ void end();                    // optional: when no task is left
///
/// A run may launch many times, and a block may draw no task at all.
template <class Body>
Kernel kernel(const Body& body, KernelShape shape = {}) {
  const auto* bytes = reinterpret_cast<const std::byte*>(&body);
  return {{detail::handle_of(detail::task_kernel<Body>), {bytes, bytes + sizeof(Body)}}, shape};
}

}  // namespace yoke

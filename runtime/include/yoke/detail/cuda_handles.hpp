// Owners for CUDA's handles. Their destructors ignore errors: after a fault every call fails.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "yoke/check_cuda.hpp"

/// Makes a CUDA runtime call, and throws a GpuError that names it if it fails.
#define YOKE_CUDA_CALL(function, ...) ::yoke::check_cuda(function(__VA_ARGS__), #function)

namespace yoke::detail {

template <auto destroy>
struct CudaDeleter {
  template <class Handle>
  void operator()(Handle handle) const {
    if (destroy(handle) != cudaSuccess) cudaGetLastError();
  }
};

template <class Handle, auto destroy>
using CudaOwner = std::unique_ptr<std::remove_pointer_t<Handle>, CudaDeleter<destroy>>;

using OwnedStream = CudaOwner<cudaStream_t, cudaStreamDestroy>;
using OwnedEvent = CudaOwner<cudaEvent_t, cudaEventDestroy>;
using OwnedPool = CudaOwner<cudaMemPool_t, cudaMemPoolDestroy>;
using OwnedDeviceMemory = CudaOwner<void*, cudaFree>;
using OwnedHostMemory = CudaOwner<void*, cudaFreeHost>;

inline OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  YOKE_CUDA_CALL(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  return OwnedStream(stream);
}

inline OwnedEvent make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  YOKE_CUDA_CALL(cudaEventCreateWithFlags, &event, flags);
  return OwnedEvent(event);
}

inline OwnedDeviceMemory make_device_memory(std::size_t bytes) {
  void* memory = nullptr;
  YOKE_CUDA_CALL(cudaMalloc, &memory, bytes);
  return OwnedDeviceMemory(memory);
}

}  // namespace yoke::detail

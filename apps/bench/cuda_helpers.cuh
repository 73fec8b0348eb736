// Streams and memory for the CUDA peers, which use nothing of yoke's runtime.
#pragma once

#include <span>
#include <string>

#include "yoke/detail/cuda_handles.hpp"

namespace yoke::bench {

class CudaStream {
 public:
  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }

  template <class T>
  void copy(T* to, const T* from, std::size_t count) const {
    YOKE_CUDA_CALL(cudaMemcpyAsync, to, from, count * sizeof(T), cudaMemcpyDefault, get());
  }

  void wait() const { YOKE_CUDA_CALL(cudaStreamSynchronize, get()); }

 private:
  detail::OwnedStream stream_ = detail::make_stream();
};

/// Memory on the GPU, or pinned on the host.
template <class T, bool Pinned = false>
class CudaArray {
 public:
  CudaArray() = default;
  explicit CudaArray(std::size_t count) { reserve(count); }
  explicit CudaArray(std::span<const T> from) {
    YOKE_CUDA_CALL(cudaMemcpy, reserve(from.size()), from.data(), from.size_bytes(),
                   cudaMemcpyDefault);
    YOKE_CUDA_CALL(cudaStreamSynchronize, nullptr);
  }

  [[nodiscard]] T* get() const { return static_cast<T*>(memory_.get()); }

  /// Never null. It only grows, losing the contents, so that a warm peer allocates nothing.
  T* reserve(std::size_t count) {
    if (count < capacity_) return get();
    memory_.reset();
    capacity_ = count + 1;
    const std::size_t bytes = capacity_ * sizeof(T);
    void* memory = nullptr;
    check_cuda(Pinned ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes),
               "an allocation");
    memory_.reset(memory);
    return get();
  }

 private:
  std::conditional_t<Pinned, detail::OwnedHostMemory, detail::OwnedDeviceMemory> memory_;
  std::size_t capacity_ = 0;
};

inline void check_status(int status) {
  if (status != 0)
    throw GpuError("cuSPARSE or cuBLAS failed with status " + std::to_string(status));
}

}  // namespace yoke::bench

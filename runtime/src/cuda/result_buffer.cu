#include <cuda_runtime.h>

#include <array>
#include <cstdint>

#include "cuda/result_buffer.hpp"
#include "yoke/range.hpp"

namespace yoke::detail {
namespace {

constexpr unsigned block_threads = 256;

__global__ void move_and_wipe(uint4* to, uint4* from, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  to[index] = from[index];
  from[index] = {};
}

}  // namespace

ResultBuffer::ResultBuffer(cudaStream_t stream) {
  // A rehearsal loads the kernel, which in a run might have to wait for a resident one.
  begin(stream);
  take(1);
  send(on_gpu_.get(), stream);
  YOKE_CUDA_CALL(cudaStreamSynchronize, stream);
  end();
}

void ResultBuffer::begin(cudaStream_t stream) {
  if (used_ != 0) YOKE_CUDA_CALL(cudaMemsetAsync, on_gpu_.get(), 0, used_, stream);
  used_ = 0;
}

void* ResultBuffer::take(std::size_t size) {
  if (size > capacity - used_) return nullptr;
  void* const memory = static_cast<char*>(on_gpu_.get()) + used_;
  used_ += round_up(size, alignment);
  return memory;
}

void ResultBuffer::send(void* to, cudaStream_t stream) const {
  if (used_ == 0) return;
  void* from = on_gpu_.get();
  auto count = static_cast<unsigned>(used_ / sizeof(uint4));
  const dim3 grid(static_cast<unsigned>(task_count(count, block_threads)));
  std::array<void*, 3> arguments{&to, &from, &count};
  YOKE_CUDA_CALL(cudaLaunchKernel, move_and_wipe, grid, dim3(block_threads), arguments.data(), 0,
                 stream);
}

std::optional<std::size_t> ResultBuffer::offset_of(Bytes on_gpu) const {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(on_gpu.data) -
                                reinterpret_cast<std::uintptr_t>(on_gpu_.get());
  return offset < capacity ? std::optional(offset) : std::nullopt;
}

}  // namespace yoke::detail

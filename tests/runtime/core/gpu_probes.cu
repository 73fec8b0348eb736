#include <dlfcn.h>

#include "runtime/core/gpu_probes.hpp"
#include "yoke/kernel.cuh"

namespace yoke::test {
namespace {

struct CountTasks {
  unsigned long long* count;
  KernelFault fault;
  bool in_place;

  __device__ void operator()(Block& block) const {
    if (fault == KernelFault::trap) __trap();
    if (in_place && fault != KernelFault::never_publish) {
      block.publish();
      if (block.task() != 0 && !block.wait({block.task() - 1, block.task()})) return;
    }
    if (threadIdx.x == 0) atomicAdd(count, 1ULL);
  }
};

__global__ void idle_then_fill(std::uint8_t* bytes, std::size_t size, std::uint8_t value) {
  for (int nap = 0; nap < 50; ++nap) __nanosleep(1'000'000);
  for (std::size_t i = threadIdx.x; i < size; i += blockDim.x) bytes[i] = value;
}

}  // namespace

Kernel counting_kernel(GpuContext& gpu, std::uint64_t* tasks_run, KernelFault fault,
                       bool in_place) {
  if (fault == KernelFault::out_of_memory) gpu.allocate<char>(2 * gpu.info().memory_bytes);
  const auto count = gpu.zeroed<unsigned long long>(1);
  gpu.collect(count, [=](std::span<const unsigned long long> total) { *tasks_run += total[0]; });
  return kernel(CountTasks{count.data(), fault, in_place},
                {.blocks = 4, .block_threads = fault == KernelFault::bad_launch ? 2048U : 64U});
}

std::int64_t free_gpu_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<std::int64_t>(free);
}

std::shared_ptr<void> foreign_pinned_memory(std::size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, bytes), "cudaMallocHost");
  return {memory, cudaFreeHost};
}

std::shared_ptr<CUstream_st> foreign_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  return {stream, cudaStreamDestroy};
}

Stream stream_per_thread() { return cudaStreamPerThread; }

// The driver is loaded by then. Its handles are pointers, and its results ints.
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* const function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
  if (reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) != 0) throw GpuError(name);
}

std::shared_ptr<void> foreign_context() {
  void* context = nullptr;
  call_driver("cuCtxCreate_v2", &context, 0U, 0);
  return {context, [](void* made) { call_driver("cuCtxDestroy_v2", made); }};
}

void* current_context() {
  void* context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

void fill_slowly(Stream stream, DeviceSpan<std::uint8_t> bytes, std::uint8_t value) {
  idle_then_fill<<<1, 256, 0, stream>>>(bytes.data(), bytes.size(), value);
  check_cuda(cudaGetLastError(), "the launch of idle_then_fill");
}

}  // namespace yoke::test

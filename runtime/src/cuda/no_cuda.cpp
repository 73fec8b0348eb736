#include "device/device.hpp"

namespace yoke::detail {

// No GPU body is ever set up, so nothing calls these four.
FullGrid full_grid(GpuContext& /*gpu*/, void* /*kernel*/, std::size_t /*shared_bytes*/) {
  std::terminate();
}
void launch_kernel(void* /*kernel*/, KernelShape /*shape*/, void** /*arguments*/,
                   Stream /*stream*/) {
  std::terminate();
}
LaunchKernel launch_in_batches(std::size_t /*kernels*/) { std::terminate(); }
void enqueue(Copy /*copy*/, Stream /*stream*/) { std::terminate(); }

std::unique_ptr<Device> open_cuda_device(int /*id*/) {
  throw GpuError(
      "this build of yoke has no CUDA; install the CUDA Toolkit and build again for the GPU path");
}

}  // namespace yoke::detail

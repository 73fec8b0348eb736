#include "device/device.hpp"

namespace yoke::detail {

std::unique_ptr<Device> open_cuda_device(int /*id*/) {
  throw GpuError(
      "this build of yoke has no CUDA; install the CUDA Toolkit and build again for the GPU path");
}

}  // namespace yoke::detail

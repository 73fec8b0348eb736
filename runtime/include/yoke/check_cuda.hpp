// For code that calls the CUDA runtime. It needs the toolkit's headers.
#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <string_view>

#include "yoke/error.hpp"

namespace yoke {

/// Throws a GpuError that names `call`, unless `status` is cudaSuccess.
inline void check_cuda(cudaError_t status, std::string_view call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next check of a launch would report this error as its own.
  throw GpuError(std::string(call) + " failed: " + cudaGetErrorString(status) + " (" +
                 cudaGetErrorName(status) + ")");
}

}  // namespace yoke

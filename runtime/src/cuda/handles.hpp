// What the runtime's CUDA code holds: handles, and the current device.
#pragma once

#include "yoke/detail/cuda_handles.hpp"

namespace yoke::detail {

/// As check_cuda, but a lack of memory is false and not an error.
inline bool found_room(cudaError_t status, const char* call) {
  if (status != cudaErrorMemoryAllocation) check_cuda(status, call);
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

/// Makes a device current on this thread, and puts the caller's back afterwards.
class DeviceScope {
 public:
  explicit DeviceScope(int id);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int previous_ = -1;
};

}  // namespace yoke::detail

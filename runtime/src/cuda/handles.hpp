// What the runtime's CUDA code holds: handles, and the current device.
#pragma once

#include <new>

#include "yoke/detail/cuda_handles.hpp"

namespace yoke::detail {

/// As check_cuda, but a lack of memory is false and not an error.
inline bool found_room(cudaError_t status, const char* call) {
  if (status != cudaErrorMemoryAllocation) check_cuda(status, call);
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

/// Makes a device current on this thread, and puts the caller's context back afterwards: a
/// device's, one of its own making, or none.
class DeviceScope {
 public:
  explicit DeviceScope(int id);
  /// For cleaning up, which must go on after a fault.
  DeviceScope(int id, std::nothrow_t /*quietly*/) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  void* previous_ = nullptr;
  cudaError_t status_;
};

}  // namespace yoke::detail

// One job on a CUDA device.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <typeindex>

#include "cuda/handles.hpp"
#include "gpu/device.hpp"

namespace yoke::detail {

/// What a device keeps from one session to the next, because it is slow to make.
struct CudaResources {
  /// Results up to this size come back through pinned memory, which is several times quicker.
  static constexpr std::size_t landing_bytes = 1 << 20;

  struct Slot {
    OwnedStream stream = make_stream();
    OwnedEvent ended = make_event(cudaEventDisableTiming);
    OwnedEvent timed_begin = make_event(cudaEventDefault);
    OwnedEvent timed_end = make_event(cudaEventDefault);
  };

  /// The device must be current.
  explicit CudaResources(GpuInfo device_info);

  GpuInfo info;
  std::array<Slot, lease_slots> slots;
  OwnedEvent set_up = make_event(cudaEventDefault);
  OwnedPool pool;
  OwnedHostMemory landing;
  std::map<std::type_index, std::shared_ptr<void>> cache;
};

std::unique_ptr<Session> open_cuda_session(CudaResources& resources, const SessionSetup& setup);

}  // namespace yoke::detail

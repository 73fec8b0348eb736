// Where a run keeps its counters and small results on the GPU.
#pragma once

#include <cstddef>

#include "cuda/handles.hpp"
#include "yoke/view.hpp"

namespace yoke::detail {

/// GPU memory that is all zeros between runs. One kernel behind a run's last lease copies what was
/// used of it to the host and wipes it, so the run waits for no allocation, memset or copy engine.
class ResultBuffer {
 public:
  static constexpr std::size_t capacity = 1 << 20;

  /// The device must be current.
  explicit ResultBuffer(cudaStream_t stream);

  /// Starts a run, on whose `stream` it wipes what a failed one has left.
  void begin(cudaStream_t stream);
  /// Zeroed memory; or null, if there is no room.
  void* take(std::size_t size);
  /// Enqueues the copy and the wipe.
  void send(cudaStream_t stream) const;
  /// Ends the run, once the stream of send() has drained.
  void end() { used_ = 0; }

  /// Where send() has put the host's copy of `on_gpu`; or null, if that is not on the result
  /// buffer.
  [[nodiscard]] const void* copy_of(Bytes on_gpu) const;

 private:
  OwnedDeviceMemory on_gpu_ = make_device_memory(capacity);
  OwnedHostMemory on_host_;
  std::size_t used_ = capacity;
};

}  // namespace yoke::detail

// Where a run keeps its small results and tables on the GPU.
#pragma once

#include <cstddef>
#include <optional>

#include "cuda/handles.hpp"
#include "yoke/view.hpp"

namespace yoke::detail {

/// GPU memory that is all zeros between runs. One kernel behind a run's last lease copies what was
/// used of it to the host and wipes it, so the run waits for no allocation, memset or copy engine.
class ResultBuffer {
 public:
  static constexpr std::size_t capacity = 1 << 20;
  static constexpr std::size_t alignment = 256;  ///< What cudaMalloc promises.

  /// The device must be current.
  explicit ResultBuffer(cudaStream_t stream);

  /// Starts a run, on whose `stream` it wipes what a failed one has left.
  void begin(cudaStream_t stream);
  /// Zeroed memory; or null, if there is no room.
  void* take(std::size_t size);
  [[nodiscard]] std::size_t used() const { return used_; }
  /// Enqueues the wipe, and the copy of the used() bytes `to` pinned memory.
  void send(void* to, cudaStream_t stream) const;
  /// Ends the run, once the stream of send() has drained.
  void end() { used_ = 0; }

  /// Where `on_gpu` is in what send() copies, if it is on the result buffer.
  [[nodiscard]] std::optional<std::size_t> offset_of(Bytes on_gpu) const;

 private:
  OwnedDeviceMemory on_gpu_ = make_device_memory(capacity);
  std::size_t used_ = capacity;
};

}  // namespace yoke::detail

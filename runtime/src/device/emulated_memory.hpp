// The emulated device's memory, and its copies.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include "device/device.hpp"

namespace yoke::detail {

/// Calls EmulatedGpu::on_step, and turns what that throws into a GpuError.
void take_step(const EmulatedGpu& options, std::string_view name);

/// Its allocations start out as garbage, so that a missing copy gives a wrong result. They may
/// outlive the device.
class EmulatedHeap : public std::enable_shared_from_this<EmulatedHeap> {
 public:
  explicit EmulatedHeap(EmulatedGpu options);

  std::unique_ptr<DeviceMemory> try_allocate(std::size_t bytes);
  std::unique_ptr<Ring> try_allocate_ring(std::size_t least_bytes);
  [[nodiscard]] std::uint64_t spare_bytes();

 private:
  class Allocation;
  class MappedRing;

  /// Counts the bytes as taken until the result is destroyed. Null if there are not so many.
  std::shared_ptr<EmulatedHeap> take(std::size_t bytes);

  EmulatedGpu options_;
  std::mutex mutex_;
  std::uint64_t free_;
};

}  // namespace yoke::detail

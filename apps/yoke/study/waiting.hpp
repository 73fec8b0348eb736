// What it costs the host to wait for a kernel, in each of the ways that CUDA offers.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "charts/spread.hpp"
#include "yoke/gpu.hpp"

namespace yoke::study {

enum class WaitScope : std::uint8_t { device, stream, event };
enum class WaitMode : std::uint8_t { spinning, blocking };

inline const char* wait_name(WaitScope scope) {
  return std::array{"device", "stream", "event"}.at(static_cast<std::size_t>(scope));
}
inline const char* wait_name(WaitMode mode) {
  return mode == WaitMode::spinning ? "spinning" : "blocking";
}

/// Long beside a wake-up, so that a blocking wait really sleeps; short, as there are hundreds.
inline constexpr std::chrono::milliseconds waited_kernel_time{4};

struct WaitCost {
  WaitScope scope = WaitScope::device;
  WaitMode mode = WaitMode::spinning;
  /// From the launch until the wait returns, less the kernel's own time.
  charts::MedianTime latency{};
  /// The same while another stream runs a kernel that is twice as long.
  charts::MedianTime latency_with_neighbour{};
  /// The CPU time that the waiting thread used for each wait, and that as a share of the wait.
  double cpu_seconds = 0;
  double cpu_load = 0;
};

/// Waits `waits` times in each way. Nothing else in the process may be using the GPU.
std::vector<WaitCost> measure_waiting(const GpuInfo& gpu, unsigned waits,
                                      const std::stop_token& stop);

/// Two streams of a device, whose kernels only let time pass.
class DelayStreams {
 public:
  virtual ~DelayStreams() = default;
  virtual void launch(std::chrono::nanoseconds length) = 0;
  virtual void launch_neighbour(std::chrono::nanoseconds length) = 0;
  virtual void wait(WaitScope scope) = 0;
  /// Waits for both streams. Returns how long the kernel of `launch` ran, by its own clock.
  virtual std::chrono::nanoseconds drain() = 0;
};

/// Sets the device's scheduling flags for as long as it lives.
std::unique_ptr<DelayStreams> cuda_delay_streams(int device, WaitMode mode);

}  // namespace yoke::study

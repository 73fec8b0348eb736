#include <cuda_runtime.h>

#include <memory>

#include "study/waiting.hpp"
#include "yoke/block.cuh"
#include "yoke/detail/cuda_handles.hpp"

namespace yoke::study {
namespace {

/// Launch it with one thread. The count of turns only guards against a timer that stands still: a
/// turn takes at least a nanosecond, so the time is normally up first.
__global__ void let_time_pass(std::uint64_t length, std::uint64_t* took) {
  const std::uint64_t start = detail::CudaMachine::nanoseconds();
  std::uint64_t passed = 0;
  for (std::uint64_t turn = 0; turn < length && passed < length; ++turn) {
    passed = detail::CudaMachine::nanoseconds() - start;
  }
  if (took != nullptr) *took = passed;
}

/// Whether a wait spins or blocks is a flag of the device's context. Setting it on a context
/// that exists overwrites it for the whole process, so it is put back afterwards.
class ScheduleFlags {
 public:
  ScheduleFlags(int device, WaitMode mode) {
    YOKE_CUDA_CALL(cudaSetDevice, device);
    YOKE_CUDA_CALL(cudaGetDeviceFlags, &before_);
    before_ &= ~cudaDeviceMapHost;  // Reported, but implied and not accepted back.
    const unsigned wanted =
        mode == WaitMode::spinning ? cudaDeviceScheduleSpin : cudaDeviceScheduleBlockingSync;
    YOKE_CUDA_CALL(cudaSetDeviceFlags, (before_ & ~cudaDeviceScheduleMask) | wanted);
  }
  ScheduleFlags(const ScheduleFlags&) = delete;
  ScheduleFlags& operator=(const ScheduleFlags&) = delete;
  ~ScheduleFlags() { cudaSetDeviceFlags(before_); }

 private:
  unsigned before_ = 0;
};

class CudaStreams final : public DelayStreams {
 public:
  CudaStreams(int device, WaitMode mode) : flags_(device, mode) {
    // An event has a flag of its own for how it is waited on.
    const unsigned waiting = mode == WaitMode::blocking ? cudaEventBlockingSync : cudaEventDefault;
    event_ = detail::make_event(cudaEventDisableTiming | waiting);
    std::uint64_t* took = nullptr;
    YOKE_CUDA_CALL(cudaMallocHost, &took, sizeof(*took));
    took_.reset(took);
  }

  void launch(std::chrono::nanoseconds length) override { start(own_.get(), length, took_.get()); }

  void launch_neighbour(std::chrono::nanoseconds length) override {
    start(neighbour_.get(), length, nullptr);
  }

  void wait(WaitScope scope) override {
    if (scope == WaitScope::device) {
      check_cuda(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    } else if (scope == WaitScope::stream) {
      YOKE_CUDA_CALL(cudaStreamSynchronize, own_.get());
    } else {
      YOKE_CUDA_CALL(cudaEventRecord, event_.get(), own_.get());
      YOKE_CUDA_CALL(cudaEventSynchronize, event_.get());
    }
  }

  std::chrono::nanoseconds drain() override {
    wait(WaitScope::device);
    return std::chrono::nanoseconds(*took_);
  }

 private:
  static void start(cudaStream_t stream, std::chrono::nanoseconds length, std::uint64_t* took) {
    let_time_pass<<<1, 1, 0, stream>>>(static_cast<std::uint64_t>(length.count()), took);
    check_cuda(cudaGetLastError(), "the launch of let_time_pass");
  }

  ScheduleFlags flags_;
  detail::CudaOwner<std::uint64_t*, cudaFreeHost> took_;
  detail::OwnedStream own_ = detail::make_stream();
  detail::OwnedStream neighbour_ = detail::make_stream();
  detail::OwnedEvent event_;
};

}  // namespace

std::unique_ptr<DelayStreams> cuda_delay_streams(int device, WaitMode mode) {
  return std::make_unique<CudaStreams>(device, mode);
}

}  // namespace yoke::study

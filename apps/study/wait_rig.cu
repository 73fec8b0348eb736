#include <cuda_runtime.h>

#include <memory>

#include "study/waiting.hpp"
#include "yoke/detail/cuda_handles.hpp"

namespace yoke::study {
namespace {

__device__ std::uint64_t gpu_nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// For one thread. No turn takes less than a nanosecond, so the count ends the loop only if the
/// timer stands still.
__global__ void let_time_pass(std::uint64_t length, std::uint64_t* took) {
  const std::uint64_t start = gpu_nanoseconds();
  std::uint64_t passed = 0;
  for (std::uint64_t turn = 0; turn < length && passed < length; ++turn) {
    passed = gpu_nanoseconds() - start;
  }
  if (took != nullptr) *took = passed;
}

/// Whether a wait spins or blocks is a flag of the device's context. Setting it on a context
/// that exists overwrites it for the whole process, so it is put back afterwards.
class ScheduleFlags {
 public:
  ScheduleFlags(int device, WaitMode mode) {
    check_cuda(cudaSetDevice(device), "cudaSetDevice");
    check_cuda(cudaGetDeviceFlags(&before_), "cudaGetDeviceFlags");
    before_ &= ~cudaDeviceMapHost;  // Reported, but implied and not accepted back.
    const unsigned wanted =
        mode == WaitMode::spinning ? cudaDeviceScheduleSpin : cudaDeviceScheduleBlockingSync;
    check_cuda(cudaSetDeviceFlags((before_ & ~cudaDeviceScheduleMask) | wanted),
               "cudaSetDeviceFlags");
  }
  ScheduleFlags(const ScheduleFlags&) = delete;
  ScheduleFlags& operator=(const ScheduleFlags&) = delete;
  ~ScheduleFlags() { cudaSetDeviceFlags(before_); }

 private:
  unsigned before_ = 0;
};

class CudaWaitRig final : public WaitRig {
 public:
  CudaWaitRig(int device, WaitMode mode) : flags_(device, mode) {
    // An event has a flag of its own for how it is waited on.
    const unsigned waiting = mode == WaitMode::blocking ? cudaEventBlockingSync : cudaEventDefault;
    event_ = detail::make_event(cudaEventDisableTiming | waiting);
    std::uint64_t* took = nullptr;
    check_cuda(cudaMallocHost(&took, sizeof(*took)), "cudaMallocHost");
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
      check_cuda(cudaStreamSynchronize(own_.get()), "cudaStreamSynchronize");
    } else {
      check_cuda(cudaEventRecord(event_.get(), own_.get()), "cudaEventRecord");
      check_cuda(cudaEventSynchronize(event_.get()), "cudaEventSynchronize");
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

std::unique_ptr<WaitRig> cuda_wait_rig(int device, WaitMode mode) {
  return std::make_unique<CudaWaitRig>(device, mode);
}

}  // namespace yoke::study

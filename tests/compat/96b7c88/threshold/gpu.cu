#include <yoke/kernel.cuh>

#include "threshold.hpp"

namespace {

struct ThresholdBody {
  std::uint8_t* mask;
  std::uint64_t task_size;
  float level;
  unsigned long long* total;
  unsigned long long count = 0;  // Each thread has a copy of the body, so this is its own.

  __device__ std::uint8_t mark(float sample) {
    const bool is_above = sample > level;
    count += is_above;
    return is_above;
  }

  __device__ void operator()(yoke::Block& block) {
    const float* in = block.input<float>();
    const std::uint64_t size = block.input_size<float>();
    std::uint8_t* out = mask + block.task() * task_size;

    // Wide accesses make full use of the link, but need aligned addresses.
    const bool aligned = reinterpret_cast<std::uintptr_t>(in) % sizeof(float4) == 0 &&
                         reinterpret_cast<std::uintptr_t>(out) % sizeof(uchar4) == 0;
    const std::uint64_t quads = aligned ? size / 4 : 0;
    for (std::uint64_t i = threadIdx.x; i < quads; i += blockDim.x) {
      const float4 quad = reinterpret_cast<const float4*>(in)[i];
      reinterpret_cast<uchar4*>(out)[i] = {mark(quad.x), mark(quad.y), mark(quad.z), mark(quad.w)};
    }
    for (std::uint64_t i = quads * 4 + threadIdx.x; i < size; i += blockDim.x) out[i] = mark(in[i]);
  }

  __device__ void end() {
    for (int lanes = 16; lanes > 0; lanes /= 2) count += __shfl_down_sync(~0U, count, lanes);
    if (threadIdx.x % 32 == 0 && count != 0) atomicAdd(total, count);
  }
};

}  // namespace

yoke::Kernel Threshold::gpu(yoke::GpuContext& gpu) {
  const auto total = gpu.zeroed<unsigned long long>(1);
  gpu.collect(total, [this](std::span<const unsigned long long> sum) { above += sum[0]; });
  return yoke::kernel(ThresholdBody{mask.data_as<std::uint8_t>(), task_size, level, total.data()});
}

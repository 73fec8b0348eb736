#include <functional>
#include <yoke/collective.cuh>
#include <yoke/kernel.cuh>

#include "lines.hpp"

namespace {

using Count = unsigned long long;  // What atomicAdd takes.

struct CountLinesOnGpu {
  Count* total;
  Count count = 0;  // Each thread has its own copy of the body.

  __device__ void operator()(yoke::Block& block) {
    const char* text = block.input<char>();
    const std::uint64_t size = block.input_size<char>();
    for (std::uint64_t i = threadIdx.x; i < size; i += blockDim.x) count += text[i] == '\n' ? 1 : 0;
  }

  __device__ void end() const {
    const Count sum = yoke::block_reduce(count, std::plus{});
    if (threadIdx.x == 0) atomicAdd(total, sum);
  }
};

}  // namespace

yoke::Kernel CountLines::gpu(yoke::GpuContext& context) {
  const yoke::DeviceSpan<Count> total = context.zeroed<Count>(1);
  context.collect(total, [this](std::span<const Count> sum) { lines += sum[0]; });
  return yoke::kernel(CountLinesOnGpu{total.data()});
}

#include "conformance/task_counter.hpp"
#include "yoke/kernel.cuh"

namespace yoke::test {
namespace {

struct CountRun {
  unsigned* runs;
  __device__ void operator()(Block& block) const {
    if (threadIdx.x == 0) atomicAdd(&runs[block.task()], 1U);
  }
};

}  // namespace

Kernel TaskCounter::gpu(GpuContext& /*gpu*/) const {
  return kernel(CountRun{static_cast<unsigned*>(runs.data)});
}

}  // namespace yoke::test

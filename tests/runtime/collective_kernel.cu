#include "runtime/collective_kernel.hpp"

#include "yoke/check_cuda.hpp"
#include "yoke/collective.cuh"

namespace yoke::test {
namespace {

__global__ void __launch_bounds__(1024) compose(unsigned rounds, unsigned lanes, Affine* results) {
  const auto then = [](Affine first, Affine second) { return first.then(second); };
  for (unsigned round = 0; round < rounds; ++round) {
    results[round * blockDim.x + threadIdx.x] = block_reduce(Affine::of(threadIdx.x, round), then);
  }
  results[rounds * blockDim.x + threadIdx.x] =
      warp_reduce(Affine::of(threadIdx.x % warp_threads, rounds), then, lanes);
}

}  // namespace

void compose_in_a_block(unsigned threads, unsigned rounds, unsigned lanes,
                        std::span<Affine> results) {
  compose<<<1, threads>>>(rounds, lanes, results.data());
  check_cuda(cudaGetLastError(), "the launch");
  check_cuda(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
}

}  // namespace yoke::test

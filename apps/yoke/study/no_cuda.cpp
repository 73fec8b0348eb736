#include "study/barrier_bench.hpp"
#include "study/waiting.hpp"

namespace yoke::study {

std::unique_ptr<BarrierBench> make_barrier_bench(Runtime& /*runtime*/, unsigned /*block_threads*/) {
  throw Unsupported("this build has no CUDA");
}

std::unique_ptr<DelayStreams> cuda_delay_streams(int /*device*/, WaitMode /*mode*/) {
  throw Unsupported("this build of yoke has no CUDA");
}

}  // namespace yoke::study

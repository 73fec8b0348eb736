#include "study/barrier_bench.hpp"

namespace yoke::study {

std::unique_ptr<BarrierBench> make_barrier_bench(Runtime& /*runtime*/, unsigned /*block_threads*/) {
  throw Unsupported("this build has no CUDA");
}

}  // namespace yoke::study

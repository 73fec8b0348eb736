#include "runtime/core/gpu_probes.hpp"

namespace yoke::test {

std::int64_t free_gpu_memory() { throw Unsupported("this build has no CUDA"); }

}  // namespace yoke::test

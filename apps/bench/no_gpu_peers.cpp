#include "bench/gpu_peers.hpp"

namespace yoke::bench {

std::unique_ptr<GpuPeers> make_gpu_peers() { return nullptr; }

}  // namespace yoke::bench

#include "bench/array_peers.hpp"
#include "bench/gpu_peers.hpp"

namespace yoke::bench {

std::unique_ptr<GpuPeers> make_gpu_peers() { return nullptr; }

std::unique_ptr<StencilPeer> make_stencil_peer(const Grids& /*grids*/, std::uint64_t /*resident*/) {
  return nullptr;
}

std::unique_ptr<LaunchesPeer> make_launches_peer(std::uint64_t /*rows*/, std::uint64_t /*cols*/) {
  return nullptr;
}

std::unique_ptr<KmeansPeer> make_kmeans_peer(std::span<const float> /*points*/) { return nullptr; }

std::unique_ptr<SpmvPeer> make_spmv_peer(std::span<const int> /*starts*/,
                                         std::span<const int> /*columns*/,
                                         std::span<const float> /*values*/,
                                         std::span<const float> /*x*/) {
  return nullptr;
}

}  // namespace yoke::bench

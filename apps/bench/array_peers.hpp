// Iterative jobs as a careful programmer would write them in CUDA, with the data kept on the GPU.
// Each factory gives null in a build without CUDA.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace yoke::bench {

/// Two grids in pinned memory, which have the same edges.
struct Grids {
  float* in;
  float* out;
  std::uint64_t rows;
  std::uint64_t cols;
};

class StencilPeer {
 public:
  virtual ~StencilPeer() = default;
  /// The grids trade places after each call.
  virtual void step(const Grids& grids) = 0;
  /// Copies the resident rows of both to the host, once they have traded places.
  virtual void fetch(const Grids& grids) = 0;
};

/// The first `resident` rows stay on the GPU. The rest stream in 32 MiB pieces on three streams.
std::unique_ptr<StencilPeer> make_stencil_peer(const Grids& grids, std::uint64_t resident);

/// Steps of the stencil on small grids that stay on the GPU, each as one bare launch.
class LaunchesPeer {
 public:
  virtual ~LaunchesPeer() = default;
  /// It waits once, at the end. The number of steps is even.
  virtual void run(unsigned steps) = 0;
  virtual void upload(const Grids& grids) = 0;
  virtual void fetch(const Grids& grids) = 0;
};

std::unique_ptr<LaunchesPeer> make_launches_peer(std::uint64_t rows, std::uint64_t cols);

inline constexpr unsigned peer_dimensions = 16;
inline constexpr unsigned peer_clusters = 64;

class KmeansPeer {
 public:
  virtual ~KmeansPeer() = default;
  virtual void step(std::span<float> centres) = 0;
};

/// The centres and each block's sums are in shared memory.
std::unique_ptr<KmeansPeer> make_kmeans_peer(std::span<const float> points);

class SpmvPeer {
 public:
  virtual ~SpmvPeer() = default;
  /// Multiplies the last result by the matrix and by `scale`, and returns its length.
  virtual double step(float scale) = 0;
  /// The last step's input and result.
  virtual std::array<std::vector<float>, 2> fetch() = 0;
};

/// cuSPARSE, with its preprocessing done ahead, and cuBLAS for the length.
std::unique_ptr<SpmvPeer> make_spmv_peer(std::span<const int> starts, std::span<const int> columns,
                                         std::span<const float> values, std::span<const float> x);

}  // namespace yoke::bench

// What a careful programmer would write with CUDA's libraries alone, and the machine's limits.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "yoke/pad.hpp"

namespace yoke::bench {

/// Each call returns when its result is in host memory. Device memory is kept from call to call.
/// Pinned input is copied in pieces that overlap the work; pageable input by one cudaMemcpy.
class GpuPeers {
 public:
  virtual ~GpuPeers() = default;

  /// CUB, with the bins of tbb_histogram.
  virtual std::vector<std::uint64_t> histogram(View samples, Memory memory, unsigned bins) = 0;
  /// CUB, on f32.
  virtual double sum(View values, Memory memory) = 0;
  /// A cudaMemcpy2D to the GPU and a copy back to `padded`, in overlapping pieces.
  virtual void pad(View packed, void* padded, const PadOptions& matrix) = 0;
  /// cuBLAS on square matrices, in bands whose copies overlap the products.
  virtual void matmul(const float* a, const float* b, float* c, int size) = 0;

  /// Copies to the GPU, from the host or from the GPU. One thread may call it beside the others.
  virtual void copy_in(Bytes from) = 0;
};

std::unique_ptr<GpuPeers> make_gpu_peers();

}  // namespace yoke::bench

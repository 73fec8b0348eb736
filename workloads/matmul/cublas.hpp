// The one place that calls cuBLAS, which is loaded on first use.
#pragma once

#include <memory>

#include "matmul/product.hpp"

struct cublasContext;

namespace yoke::detail {

/// A handle on the current GPU. It has one workspace, so give it one stream's work at a time.
class Cublas {
 public:
  /// Throws GpuError if cuBLAS is missing or does not start.
  Cublas();

  /// Enqueues the product of floats in GPU memory, with `m`, `n` and `k` above 0.
  void multiply(const Operands& operands, Stream stream);

 private:
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace yoke::detail

#include <array>

#include "matmul/cublas.hpp"
#include "matmul/product.hpp"
#include "matmul/tiled_product.hpp"
#include "yoke/check_cuda.hpp"

namespace yoke {

LeaseBody Matmul::gpu(GpuContext& gpu) const {
  using SlotHandles = std::array<detail::Cublas, lease_slots>;
  SlotHandles* const handles =
      product_->c.dtype != DType::i32 ? &gpu.cached<SlotHandles>() : nullptr;
  return [product = product_, handles, max_grid = gpu.options().blocks](const Lease& lease) {
    const detail::Operands operands = product->operands_of(lease.tasks, lease);
    if (operands.k == 0) {
      check_cuda(cudaMemsetAsync(operands.c, 0, operands.c_bytes(), lease.stream),
                 "cudaMemsetAsync");
    } else if (handles != nullptr) {
      handles->at(lease.slot).multiply(operands, lease.stream);
    } else {
      detail::enqueue_tiled_product(operands, max_grid, lease.stream);
    }
  };
}

}  // namespace yoke

#pragma once

#include "matmul/product.hpp"

namespace yoke::detail {

/// Enqueues the wrapping product of i32 matrices in GPU memory, with `m` and `n` above 0.
/// `max_grid` limits the blocks; 0 gives each tile of C its own.
void enqueue_tiled_product(const Operands& operands, unsigned max_grid, Stream stream);

}  // namespace yoke::detail

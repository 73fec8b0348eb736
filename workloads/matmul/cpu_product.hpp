// The two ways to multiply on the calling thread. Both need `m`, `n` and `k` to be above 0.
#pragma once

#include "matmul/product.hpp"

namespace yoke::detail {

/// For floats. False, with nothing done, for sizes past an int, and where OpenBLAS is missing
/// or unsafe to call.
[[nodiscard]] bool openblas_product(const Operands& operands);

void blocked_product(const Operands& operands);

/// Loads it now, if it is of use, and not in the first product.
void ready_openblas();

}  // namespace yoke::detail

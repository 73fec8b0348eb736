#include "matmul/cpu_product.hpp"

namespace yoke::detail {

bool openblas_product(const Operands& /*operands*/) { return false; }

}  // namespace yoke::detail

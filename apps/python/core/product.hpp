// Matrix products, of arguments that have been checked.
#pragma once

#include "python/core/source.hpp"
#include "yoke/matmul.hpp"

namespace yoke::python {

/// Whether multiply takes the matrix where it lies.
bool is_ready_factor(const Source& matrix);
/// Whether it takes their type, which is then that of the product.
bool are_alike_factors(const Source& left, const Source& right);

/// The three are read as one type. On the host the factors may lie in any way. The product of
/// a call that `is_usual` is new.
void multiply(Call& call, const Source& left, const Source& right, const Source& product,
              const MatmulOptions& shape, bool is_usual = false);

}  // namespace yoke::python

// `reduce --axis`.
#pragma once

#include <memory>

#include "yoke/plugin.hpp"
#include "yoke/reduce.hpp"

namespace yoke::cli {

/// That of what `reduce` writes, with or without --axis.
DType reduced_type(DType dtype, ReduceOp op);

std::unique_ptr<plugin::Instance> reduce_along(plugin::Host& host);

}  // namespace yoke::cli

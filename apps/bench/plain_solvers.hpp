// One step of each solver of the chain's cases, as plain loops under OpenMP.
#pragma once

#include <vector>

#include "yoke/extents.hpp"

namespace yoke::bench {

/// Without OpenMP the loops run on one thread, and serve only as a check.
extern const bool plain_solvers_are_parallel;

inline constexpr float fdtd_source = 0.125F;

/// Each returns its residual, or 0. One that works from a field to another swaps the two.
using PlainStep = float(std::vector<float*>& fields, const Extents& shape);
PlainStep plain_stencil, plain_fdtd, plain_water, plain_heat, plain_cycle;

}  // namespace yoke::bench

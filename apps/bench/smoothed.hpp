// The five-point stencil of the cases on Arrays and in chains.
#pragma once

#include "yoke/tile.hpp"

namespace yoke::bench {

YOKE_HD inline float smoothed(Tile<const float> in, std::uint64_t y, std::uint64_t x) {
  return 0.25F * ((in(y, x - 1) + in(y, x + 1)) + (in(y - 1, x) + in(y + 1, x)));
}

}  // namespace yoke::bench

// Heat spreads through a block whose faces keep their temperatures.
#pragma once

#include <cmath>
#include <yoke/algorithm.hpp>

namespace heat3d {

/// Sets a cell's new temperature, and returns the size of the change.
struct Relax {
  YOKE_HD float operator()(std::uint64_t z, std::uint64_t y, std::uint64_t x,
                           yoke::Tile<const float> in, yoke::Tile<float> out) const {
    const float around = (in(z - 1, y, x) + in(z + 1, y, x)) + (in(z, y - 1, x) + in(z, y + 1, x)) +
                         (in(z, y, x - 1) + in(z, y, x + 1));
    const float change = 0.125F * (around - 6 * in(z, y, x));
    out(z, y, x) = in(z, y, x) + change;
    return std::abs(change);
  }
};

struct Larger {
  YOKE_HD float operator()(float one, float other) const { return one > other ? one : other; }
};

/// One step from `a` to `b`, which then trade places. It returns the largest change: on a
/// yoke::Chain as a yoke::Pending, and on a yoke::Runtime at once.
auto step(auto& on, yoke::Array<float>& a, yoke::Array<float>& b) {
  const yoke::Extents shape = a.shape();
  const yoke::Grid inside{{1, shape[0] - 1}, {1, shape[1] - 1}, {1, shape[2] - 1}};
  auto residual =
      yoke::transform_reduce(on, inside, yoke::uses(yoke::read(a).halo(1), yoke::write(b)), 0.0F,
                             Larger{}, Relax{}, {.second_halo = 1});
  std::swap(a, b);
  return residual;
}

}  // namespace heat3d

// Heat spreads through a block whose faces keep their temperatures.
#pragma once

#include <functional>
#include <yoke/algorithm.hpp>

namespace heat3d {

/// Sets the new temperatures of some cells, and returns the sum of their changes' squares.
struct Relax {
  YOKE_HD double operator()(std::uint64_t z, std::uint64_t y, yoke::Range xs,
                            yoke::Tile<const float> in, yoke::Tile<float> out) const {
    float squares = 0;
    for (std::uint64_t x = xs.begin; x < xs.end; ++x) {
      const float around = (in(z - 1, y, x) + in(z + 1, y, x)) +
                           (in(z, y - 1, x) + in(z, y + 1, x)) +
                           (in(z, y, x - 1) + in(z, y, x + 1));
      const float change = 0.125F * (around - 6 * in(z, y, x));
      out(z, y, x) = in(z, y, x) + change;
      squares += change * change;
    }
    return squares;
  }
};

/// One step from `a` to `b`, which then trade places. It returns the residual: on a yoke::Chain as
/// a yoke::Pending, and on a yoke::Runtime at once.
auto step(auto& on, yoke::Array<float>& a, yoke::Array<float>& b) {
  const yoke::Extents shape = a.shape();
  const yoke::Grid inside{{1, shape[0] - 1}, {1, shape[1] - 1}, {1, shape[2] - 1}};
  auto residual = yoke::transform_reduce(
      on, inside, yoke::uses(yoke::read(a).halo(1), yoke::write(b)), 0.0, std::plus{}, Relax{});
  std::swap(a, b);
  return residual;
}

}  // namespace heat3d

// Maxwell's equations on a plane, by finite differences in time (FDTD), with a point source.
#pragma once

#include <yoke/algorithm.hpp>

namespace fdtd {

using Field = yoke::Array<float>;
using In = yoke::Tile<const float>;
using Out = yoke::Tile<float>;

/// `on` is a yoke::Chain, or a yoke::Runtime.
template <class On>
void step(On& on, Field& ex, Field& ey, Field& hz, float source) {
  const yoke::LoopOptions near{.second_halo = 1};
  const std::uint64_t rows = hz.shape()[0], cols = hz.shape()[1];
  yoke::for_each(
      on, yoke::Grid{{1, rows}, {1, cols}},
      yoke::uses(yoke::read(hz).halo(1), yoke::update(ex), yoke::update(ey)),
      [] YOKE_HD(std::uint64_t y, yoke::Range xs, In h, Out e_x, Out e_y) {
        for (std::uint64_t x = xs.begin; x < xs.end; ++x) {
          e_x(y, x) -= 0.5F * (h(y, x) - h(y, x - 1));
          e_y(y, x) -= 0.5F * (h(y, x) - h(y - 1, x));
        }
      },
      near);
  yoke::for_each(
      on, yoke::Grid{{0, rows - 1}, {0, cols - 1}},
      yoke::uses(yoke::read(ex), yoke::read(ey).halo(1), yoke::update(hz)),
      [] YOKE_HD(std::uint64_t y, yoke::Range xs, In e_x, In e_y, Out h) {
        for (std::uint64_t x = xs.begin; x < xs.end; ++x)
          h(y, x) -= 0.7F * ((e_x(y, x + 1) - e_x(y, x)) + (e_y(y + 1, x) - e_y(y, x)));
      },
      near);
  // The source is a loop over one cell, since an edit() would have to wait for the loops before it.
  yoke::for_each(
      on, yoke::Grid{{rows / 2, rows / 2 + 1}, {cols / 2, cols / 2 + 1}},
      yoke::uses(yoke::update(hz)),
      [source] YOKE_HD(std::uint64_t y, std::uint64_t x, Out h) { h(y, x) += source; }, near);
}

}  // namespace fdtd

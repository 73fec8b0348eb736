// Small waves on shallow water, on a staggered grid that wraps round in both directions.
#pragma once

#include <yoke/algorithm.hpp>

namespace water {

using Field = yoke::Array<float>;
using In = yoke::Tile<const float>;
using Out = yoke::Tile<float>;

/// The slope of the height `h` changes the speeds `u` and `v`, whose flow then changes the height.
/// A periodic halo joins the first row to the last. The bodies join the columns themselves.
template <class On>
void step(On& on, Field& h, Field& u, Field& v) {
  const std::uint64_t last = h.shape()[1] - 1;
  const yoke::Grid all{{0, h.shape()[0]}, {0, last + 1}};
  yoke::for_each(on, all,
                 yoke::uses(yoke::read(h).halo(1).periodic(), yoke::update(u), yoke::update(v)),
                 [last] YOKE_HD(std::uint64_t y, yoke::Range xs, In height, Out across, Out down) {
                   const auto push = [&](std::uint64_t x, std::uint64_t left) {
                     across(y, x) -= 0.4F * (height(y, x) - height(y, left));
                     down(y, x) -= 0.4F * (height(y, x) - height(y - 1, x));
                   };
                   push(xs.begin, xs.begin == 0 ? last : xs.begin - 1);
                   for (std::uint64_t x = xs.begin + 1; x < xs.end; ++x) push(x, x - 1);
                 });
  yoke::for_each(on, all,
                 yoke::uses(yoke::read(u), yoke::read(v).halo(1).periodic(), yoke::update(h)),
                 [last] YOKE_HD(std::uint64_t y, yoke::Range xs, In across, In down, Out height) {
                   const auto flow = [&](std::uint64_t x, std::uint64_t right) {
                     height(y, x) -=
                         0.6F * ((across(y, right) - across(y, x)) + (down(y + 1, x) - down(y, x)));
                   };
                   for (std::uint64_t x = xs.begin; x < xs.end - 1; ++x) flow(x, x + 1);
                   flow(xs.end - 1, xs.end > last ? 0 : xs.end);
                 });
}

}  // namespace water

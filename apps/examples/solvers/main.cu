// Three solvers, each as one chain.
#include <algorithm>
#include <iostream>

#include "fdtd.hpp"
#include "heat3d.hpp"
#include "water.hpp"

int main() {
  yoke::Runtime runtime;

  yoke::Array<float> a(runtime, {32, 32, 32}), b(runtime, {32, 32, 32});
  std::ranges::fill(a.edit({0, 1}), 100.0F);
  std::ranges::fill(b.edit({0, 1}), 100.0F);
  yoke::Chain chain(runtime);
  for (float residual = 1; residual > 1e-4F;) {
    for (int step = 1; step < 100; ++step) heat3d::step(chain, a, b);
    residual = heat3d::step(chain, a, b).get();
  }
  chain.finish();
  std::cout << "the block's centre settles at " << static_cast<int>(a.host({16, 17})[16 * 32 + 16])
            << " degrees\n";

  const yoke::Extents plane{256, 256};
  yoke::Array<float> ex(runtime, plane), ey(runtime, plane), hz(runtime, plane);
  yoke::Chain pulse(runtime);
  for (int step = 0; step < 10; ++step) fdtd::step(pulse, ex, ey, hz, step == 0 ? 1.0F : 0.0F);
  pulse.finish();
  const auto is_reached = [](float value) { return value != 0; };
  std::cout << "the pulse has reached " << std::ranges::count_if(hz.host({128, 129}), is_reached)
            << " cells of its row\n";

  yoke::Array<float> h(runtime, plane), u(runtime, plane), v(runtime, plane);
  h.edit({0, 1})[0] = 1;
  yoke::Chain wave(runtime);
  for (int step = 0; step < 10; ++step) water::step(wave, h, u, v);
  wave.finish();
  std::cout << "the wave has gone round the edge to "
            << std::ranges::count_if(h.host({255, 256}), is_reached) << " cells of the last row\n";
}

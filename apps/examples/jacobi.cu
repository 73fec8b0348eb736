// Heat spreads from a plate's top edge, by Jacobi's method.
#include <algorithm>
#include <iostream>
#include <yoke/algorithm.hpp>

int main() {
  constexpr std::uint64_t rows = 4096, cols = 4096;
  yoke::Runtime runtime;
  runtime.gpus();  // Starts CUDA, which a job as short as this might do without.
  yoke::Array<float> a(runtime, {rows, cols}), b(runtime, {rows, cols});
  std::ranges::fill(a.edit().first(cols), 100.0F);
  std::ranges::fill(b.edit().first(cols), 100.0F);

  yoke::Chain chain(runtime);
  for (int step = 0; step < 200; ++step) {
    yoke::for_each(chain, yoke::Grid{{1, rows - 1}, {1, cols - 1}},
                   yoke::uses(yoke::read(a).halo(1), yoke::write(b)),
                   [] YOKE_HD(std::uint64_t y, yoke::Range xs, yoke::Tile<const float> in,
                              yoke::Tile<float> out) {
                     for (std::uint64_t x = xs.begin; x < xs.end; ++x) {
                       out(y, x) =
                           0.25F * ((in(y, x - 1) + in(y, x + 1)) + (in(y - 1, x) + in(y + 1, x)));
                     }
                   });
    std::swap(a, b);
  }
  const yoke::Report report = chain.finish();
  std::cout << a.host({10, 11})[20] << " degrees; the steps moved "
            << report.link.to_gpu + report.link.from_gpu << " bytes\n";
}

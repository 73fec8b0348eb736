// The bodies of scripts/bench-bodies, in C++. That script loads this, and times the calls.
#include <algorithm>
#include <cmath>
#include <string_view>

#include "yoke/algorithm.hpp"

namespace yoke::bench {

struct SameStencil {
  YOKE_HD void operator()(std::uint64_t y, std::uint64_t x, Tile<const float> a,
                          Tile<float> b) const {
    b(y, x) = 0.25F * ((a(y, x - 1) + a(y, x + 1)) + (a(y - 1, x) + a(y + 1, x)));
  }
};

struct SameFilter {
  YOKE_HD void operator()(std::uint64_t y, std::uint64_t x, Tile<const float> a,
                          Tile<const float> weights, Tile<float> b) const {
    float total = 0;
    for (int dy = -2; dy < 3; ++dy) {
      for (int dx = -2; dx < 3; ++dx) total += weights(dy + 2, dx + 2) * a(y + dy, x + dx);
    }
    b(y, x) = total;
  }
};

struct SameHeavy {
  YOKE_HD void operator()(std::uint64_t y, std::uint64_t x, Tile<const float> a,
                          Tile<float> b) const {
    float value = a(y, x);
    for (int turn = 0; turn < 8; ++turn)
      value = std::sin(value) * std::exp(-value * value) + std::sqrt(std::fabs(value));
    b(y, x) = value;
  }
};

struct SameBodies {
  Runtime runtime;
  Array<float> a, weights, b;

  template <class Body, class... More>
  void run(Body body, Policy policy, const More&... more) {
    const Extents shape = a.shape();
    for_each(runtime, Grid{{2, shape[0] - 2}, {2, shape[1] - 2}},
             uses(read(a).halo(2), more..., write(b)), body, RunOptions{.policy = policy});
  }
};

}  // namespace yoke::bench

using yoke::bench::SameBodies;

extern "C" {

SameBodies* open_bodies(const float* cells, const float* weights, std::uint64_t rows,
                        std::uint64_t cols) {
  auto* const bodies = new SameBodies{yoke::Runtime(), {}, {}, {}};
  bodies->a = {bodies->runtime, {rows, cols}};
  bodies->weights = {bodies->runtime, {5, 5}};
  bodies->b = {bodies->runtime, {rows, cols}};
  std::copy_n(cells, rows * cols, bodies->a.edit().data());
  std::copy_n(weights, 25, bodies->weights.edit().data());
  return bodies;
}

void run_body(SameBodies* bodies, const char* job, bool on_gpu) {
  const yoke::Policy policy = on_gpu ? yoke::Policy::gpu : yoke::Policy::cpu;
  const std::string_view name = job;
  if (name == "stencil") bodies->run(yoke::bench::SameStencil{}, policy);
  if (name == "filter")
    bodies->run(yoke::bench::SameFilter{}, policy, yoke::read_all(bodies->weights));
  if (name == "heavy") bodies->run(yoke::bench::SameHeavy{}, policy);
}

void close_bodies(SameBodies* bodies, float* result) {
  std::ranges::copy(bodies->b.host(), result);
  delete bodies;
}
}

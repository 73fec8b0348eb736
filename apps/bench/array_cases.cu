// Iterative jobs on Arrays. No step before the fifth is timed. A step with a run-up follows
// straight on untimed ones, as in a real job, and not on the long check of the turn before.
#include <algorithm>
#include <cmath>

#include "bench/array_peers.hpp"
#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"
#include "bench/smoothed.hpp"
#include "examples/kmeans/kmeans.hpp"
#include "examples/spmv/spmv.hpp"

namespace yoke::bench {

// Outside the unnamed namespace, where nvcc allows extended lambdas. As their peers do, these copy
// the walls, and so set whole rows.

Report stencil_by_runs(Runtime& runtime, const Array<float>& from, Array<float>& to,
                       const RunOptions& run) {
  const std::uint64_t last = to.shape()[1] - 1;
  return for_each(
      runtime, Grid{{1, to.shape()[0] - 1}, {0, last + 1}}, uses(read(from).halo(1), overwrite(to)),
      [=] YOKE_HD(std::uint64_t y, Range xs, Tile<const float> in, Tile<float> out) {
        // The GPU has one cell, and the CPU a whole row.
        if (const std::uint64_t x = xs.begin; xs.size() == 1) {
          out(y, x) = x == 0 || x == last ? in(y, x) : smoothed(in, y, x);
          return;
        }
        out(y, 0) = in(y, 0);
        for (std::uint64_t x = 1; x < last; ++x) out(y, x) = smoothed(in, y, x);
        out(y, last) = in(y, last);
      },
      run);
}

Report stencil_by_cells(Runtime& runtime, const Array<float>& from, Array<float>& to,
                        const RunOptions& run) {
  const std::uint64_t last = to.shape()[1] - 1;
  return for_each(
      runtime, Grid{{1, to.shape()[0] - 1}, {0, last + 1}}, uses(read(from).halo(1), overwrite(to)),
      [=] YOKE_HD(std::uint64_t y, std::uint64_t x, Tile<const float> in, Tile<float> out) {
        out(y, x) = x == 0 || x == last ? in(y, x) : smoothed(in, y, x);
      },
      run);
}

namespace {

constexpr unsigned untimed_steps = 4;

std::function<void()> run_up(std::function<void()> step, unsigned steps = untimed_steps) {
  return [step = std::move(step), steps] {
    for (unsigned done = 0; done < steps; ++done) step();
  };
}

bool is_next_step(const float* in, const float* out, std::uint64_t rows, std::uint64_t cols) {
  return for_all(rows, 16, [&](std::uint64_t y) {
    const float* const old = in + y * cols;
    const float* const next = out + y * cols;
    if (y == 0 || y == rows - 1) return std::equal(old, old + cols, next);
    const float* const above = old - cols;
    unsigned wrong = old[0] != next[0] || old[cols - 1] != next[cols - 1] ? 1 : 0;
    for (std::uint64_t x = 1; x < cols - 1; ++x) {
      wrong += next[x] != 0.25F * ((old[x - 1] + old[x + 1]) + (above[x] + old[x + cols])) ? 1 : 0;
    }
    return wrong == 0;
  });
}

/// The budget is `quarters` of the two grids; 4 leaves it to the runtime.
void stencil_case(Bench& bench, const char* detail, unsigned quarters) {
  const std::uint64_t cols = std::min<std::uint64_t>(16384, bench.settings().bytes / 1024);
  const std::uint64_t rows = bench.settings().bytes / sizeof(float) / cols;
  const std::uint64_t bytes = rows * cols * sizeof(float);
  const Case of{"stencil", DType::f32, Memory::pinned, 2 * bytes, detail, "array"};
  const bool has_gpu = bench.gpu() != nullptr;
  if (!bench.wants(of) || (!has_gpu && quarters != 0)) return;

  RuntimeOptions options;
  if (quarters != 4) options.gpu_memory = 2 * bytes / 4 * quarters;
  Runtime runtime(options);
  Array<float> a(runtime, {rows, cols});
  Array<float> b(runtime, {rows, cols});
  Buffer<float> peer_memory(runtime, 2 * rows * cols);
  Grids grids{peer_memory.data(), peer_memory.data() + rows * cols, rows, cols};
  const Pattern pattern(DType::f32);
  for (float* const grid : {a.edit().data(), b.edit().data(), grids.in, grids.out})
    pattern.fill(grid, bytes);

  const unsigned run_up_steps = quarters != 0 ? untimed_steps : 0;
  unsigned steps = 0;
  bool moved_late = false;
  const auto own = [&](const char* runner, auto stencil, Policy policy) {
    const auto step = [&, stencil, policy] {
      const LinkBytes link = stencil(runtime, a, b, {.policy = policy}).link;
      moved_late |= ++steps > untimed_steps && quarters == 4 && link.to_gpu + link.from_gpu != 0;
      std::swap(a, b);
    };
    const auto check = [&] {
      return !moved_late && is_next_step(b.host().data(), a.host().data(), rows, cols);
    };
    return Runner{runner, step, run_up(step, run_up_steps), check,
                  policy == Policy::automatic ? untimed_steps : 1};
  };
  const auto check_peer = [&] { return is_next_step(grids.out, grids.in, rows, cols); };

  std::vector runners{own("auto", stencil_by_runs, Policy::automatic),
                      own("auto-by-cell", stencil_by_cells, Policy::automatic)};
  if (has_gpu) runners.push_back(own("gpu", stencil_by_runs, Policy::gpu));
  if (quarters == 0) {
    runners.push_back(own("cpu", stencil_by_runs, Policy::cpu));
    runners.push_back(own("cpu-by-cell", stencil_by_cells, Policy::cpu));
    const auto step = [&] {
      tbb_stencil(grids.in, grids.out, rows, cols);
      std::swap(grids.in, grids.out);
    };
    runners.push_back({"peer:tbb", step, [] {}, check_peer});
  }
  const auto peer = has_gpu ? make_stencil_peer(grids, rows / 4 * quarters) : nullptr;
  const auto peer_step = [&] {
    peer->step(grids);
    std::swap(grids.in, grids.out);
  };
  if (peer) {
    runners.push_back({"peer:cuda", peer_step, run_up(peer_step, run_up_steps), [&] {
                         peer->fetch(grids);
                         return check_peer();
                       }});
  }
  bench.run(of, runners, /*least_seconds=*/2.5);
}

std::vector<kmeans::Point> plain_kmeans_step(std::span<const kmeans::Point> points,
                                             std::vector<kmeans::Point> centres) {
  std::vector<std::uint8_t> nearest(points.size());
  for_each_index(points.size(), 4096, [&](std::uint64_t i) {
    std::array<float, peer_clusters> distances{};
    for (unsigned k = 0; k < peer_clusters; ++k)
      distances[k] = kmeans::squared_distance(points[i], centres[k]);
    nearest[i] = static_cast<std::uint8_t>(std::ranges::min_element(distances) - distances.begin());
  });
  std::array<std::array<double, kmeans::dimensions + 1>, peer_clusters> sums{};
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (unsigned d = 0; d < kmeans::dimensions; ++d) sums[nearest[i]][d] += points[i][d];
    sums[nearest[i]].back() += 1;
  }
  for (unsigned k = 0; k < peer_clusters; ++k) {
    for (unsigned d = 0; d < kmeans::dimensions; ++d)
      centres[k][d] = static_cast<float>(sums[k][d] / sums[k].back());
  }
  return centres;
}

void kmeans_case(Bench& bench) {
  const std::uint64_t count = bench.settings().bytes / 4 / sizeof(kmeans::Point);
  const Case of{"kmeans", DType::f32, Memory::pinned, count * sizeof(kmeans::Point),
                "fits",   "array"};
  if (!bench.wants(of)) return;
  Array<kmeans::Point> points(bench.runtime(), count);
  Pattern(DType::f32).fill(points.edit().data(), of.bytes);
  const std::vector<kmeans::Point> start(points.host().begin(),
                                         points.host().begin() + peer_clusters);
  const std::vector<kmeans::Point> expected = plain_kmeans_step(points.host(), start);

  std::vector<kmeans::Point> centres;
  const auto reset = [&] { centres = start; };
  const auto check = [&] {
    return for_all(std::uint64_t{peer_clusters} * kmeans::dimensions, 4096, [&](std::uint64_t at) {
      const std::uint64_t k = at / kmeans::dimensions, d = at % kmeans::dimensions;
      return std::abs(centres[k][d] - expected[k][d]) <= 1e-7F;
    });
  };
  std::vector<Runner> runners{{"auto", [&] { kmeans::step(bench.runtime(), points, centres); },
                               reset, check, untimed_steps}};
  const std::span floats(reinterpret_cast<const float*>(points.host().data()),
                         count * peer_dimensions);
  const auto peer = bench.gpu() != nullptr ? make_kmeans_peer(floats) : nullptr;
  const auto peer_step = [&] {
    peer->step({reinterpret_cast<float*>(centres.data()), centres.size() * peer_dimensions});
  };
  if (peer) runners.push_back({"peer:cuda", peer_step, reset, check});
  bench.run(of, runners);
}

/// Rows of 1 to 15 entries, within 4096 columns of the diagonal.
spmv::Matrix banded_matrix(Runtime& runtime, std::uint64_t size) {
  const auto mix = [](std::uint64_t value) {
    return (value * 0x9e3779b97f4a7c15 ^ value >> 7) * 0xbf58476d1ce4e5b9 >> 40;
  };
  spmv::Matrix matrix{{runtime, size + 1}, {}, {}};
  const std::span starts = matrix.starts.edit();
  for (std::uint64_t row = 0; row < size; ++row)
    starts[row + 1] = starts[row] + 1 + static_cast<int>(mix(row) % 15);
  matrix.columns = {runtime, starts.back()};
  matrix.values = {runtime, starts.back()};
  Pattern(DType::f32).fill(matrix.values.edit().data(), matrix.values.bytes().size);
  const std::span columns = matrix.columns.edit();
  for_each_index(size, 4096, [&](std::uint64_t row) {
    const int count = starts[row + 1] - starts[row];
    for (int at = 0; at < count; ++at) {
      const std::uint64_t gap = 8192 / count;
      columns[starts[row] + at] = static_cast<int>(
          (row + 4096 * (size - 1) + at * gap + mix(starts[row] + at) % gap) % size);
    }
    std::sort(&columns[starts[row]], &columns[starts[row]] + count);
  });
  return matrix;
}

bool is_product(const spmv::Matrix& matrix, std::span<const float> x, double scale,
                std::span<const float> y, double length) {
  const std::span starts = matrix.starts.host(), columns = matrix.columns.host();
  const std::span values = matrix.values.host();
  double squares = 0;
  for (const double value : y) squares += value * value;
  if (!(std::abs(std::sqrt(squares) - length) <= 1e-4 * length)) return false;
  return for_all(y.size(), 4096, [&](std::uint64_t row) {
    double sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; ++at)
      sum += scale * values[at] * x[columns[at]];
    return std::abs(y[row] - sum) <= 1e-5 * sum + 1e-30;
  });
}

void spmv_case(Bench& bench) {
  const std::uint64_t size = bench.settings().bytes / 128;
  Case of{"spmv", DType::f32, Memory::pinned, 0, "fits", "array"};
  if (!bench.wants(of)) return;
  Runtime& runtime = bench.runtime();
  const spmv::Matrix matrix = banded_matrix(runtime, size);
  of.bytes = 8 * matrix.values.size() + 12 * size;
  Array<float> x(runtime, size);
  Array<float> y(runtime, size);
  std::ranges::fill(x.edit(), 1);

  // For yoke and for the peer: the length before the last step, and after it.
  std::array<double, 2> lengths{1, 1};
  std::array<double, 2> peer_lengths{1, 1};
  const auto scale = [](double length) { return static_cast<float>(1 / length); };
  const auto step = [&] {
    lengths = {lengths[1], spmv::step(runtime, matrix, x, scale(lengths[1]), y).value};
    std::swap(x, y);
  };
  const auto check = [&] {
    return is_product(matrix, y.host(), scale(lengths[0]), x.host(), lengths[1]);
  };
  std::vector<Runner> runners{{"auto", step, run_up(step), check, untimed_steps}};

  const auto peer = bench.gpu() != nullptr
                        ? make_spmv_peer(matrix.starts.host(), matrix.columns.host(),
                                         matrix.values.host(), x.host())
                        : nullptr;
  const auto peer_step = [&] {
    peer_lengths = {peer_lengths[1], peer->step(scale(peer_lengths[1]))};
  };
  const auto check_peer = [&] {
    const auto [before, after] = peer->fetch();
    return is_product(matrix, before, scale(peer_lengths[0]), after, peer_lengths[1]);
  };
  if (peer) runners.push_back({"peer:cusparse", peer_step, run_up(peer_step), check_peer});
  bench.run(of, runners, /*least_seconds=*/1.5);
}

}  // namespace

void array_cases(Bench& bench) {
  stencil_case(bench, "fits", 4);
  stencil_case(bench, "three-quarters", 3);
  stencil_case(bench, "none", 0);
  kmeans_case(bench);
  spmv_case(bench);
}

}  // namespace yoke::bench

#include "runtime/arrays/programs.hpp"

namespace yoke::test {
namespace {

struct MixBody {
  Mix mix;

  YOKE_HD void operator()(std::uint64_t y, std::uint64_t x, Tile<const Cell> in,
                          Tile<Cell> out) const {
#ifdef __CUDA_ARCH__
    if (mix.traps) __trap();
#endif
    const std::uint64_t up = y > mix.reach ? y - mix.reach : 0;
    const std::uint64_t down = y + mix.reach < mix.rows ? y + mix.reach : mix.rows - 1;
    out(y, x) = 3 * in(up, x) + 5 * in(down, mix.cols - 1 - x) + mix.salt +
                (mix.updates ? 7 * out(y, x) : 0);
  }
};

struct FailingLoop : detail::Loop {
  FailingLoop(const Loop& loop, unsigned lease) : Loop(loop), fail_lease(lease) {}

  GpuBody gpu_body(GpuContext& gpu) override {
    GpuBody body = Loop::gpu_body(gpu);
    if (fail_lease == 0 || !std::holds_alternative<LeaseBody>(body)) return body;
    return [launch = std::get<LeaseBody>(body), left = fail_lease](const Lease& lease) mutable {
      launch(lease);
      if (--left == 0) throw GpuError("sabotage");
    };
  }

  unsigned fail_lease;
};

struct JoinCounts {
  YOKE_HD ResidueCounts operator()(ResidueCounts left, const ResidueCounts& right) const {
    for (std::size_t at = 0; at < left.size(); ++at) left[at] += right[at];
    return left;
  }
};

struct OneResidue {
  template <class... Unused>
  YOKE_HD ResidueCounts operator()(std::uint64_t i, Unused... /*tiles*/) const {
    ResidueCounts one{};
    one[i % one.size()] = 1;
    return one;
  }
};

}  // namespace

Report Mix::run(Runtime& runtime, Grid<2> grid, const Use<const Cell>& from, const Use<Cell>& to,
                const RunOptions& options) const {
  const detail::NoValue none;
  const auto loop = detail::make_loop(grid, uses(from, to), none, none, MixBody{*this},
                                      {.task_size = 1, .repeatable = !updates});
  return runtime.run(WorkloadRef(std::make_shared<FailingLoop>(*loop, fail_lease)), options);
}

Report smooth(Runtime& runtime, const Array<float>& from, Array<float>& to, const RunOptions& run) {
  return for_each(
      runtime, Grid{{1, to.shape()[0] - 1}, {1, to.shape()[1] - 1}},
      uses(read(from).halo(1), write(to)),
      [] YOKE_HD(std::uint64_t y, std::uint64_t x, Tile<const float> in, Tile<float> out) {
        out(y, x) = 0.25F * ((in(y, x - 1) + in(y, x + 1)) + (in(y - 1, x) + in(y + 1, x)));
      },
      {}, run);
}

std::uint64_t number_cells(Runtime& runtime, Grid<3> grid, const Use<Cell>& to,
                           const RunOptions& run) {
  const auto number = [] YOKE_HD(std::uint64_t z, std::uint64_t y, Range xs, Tile<Cell> out) {
    for (std::uint64_t x = xs.begin; x < xs.end; ++x)
      out(z, y, x) = static_cast<Cell>(1000000 * z + 1000 * y + x);
    return xs.size();
  };
  return transform_reduce(runtime, grid, uses(to), std::uint64_t{0}, std::plus{}, number,
                          {.task_size = 2}, run)
      .value;
}

void mark_odd_cells_and_walls(Runtime& runtime, Extents shape, const Use<Cell>& to,
                              const RunOptions& run) {
  const std::uint64_t last = shape[1] - 1;
  const auto mark = [=] YOKE_HD(std::uint64_t y, std::uint64_t x, Tile<Cell> out) {
    if (x % 2 == 1) out(y, x) = 1;
    if (x == 1) out(y, 0) = out(y, last) = 2;
  };
  for_each(runtime, Grid{{0, shape[0]}, {1, last}}, uses(to), mark, run);
}

void count_values(Runtime& runtime, const Cells& values, std::span<std::int64_t> counts,
                  std::span<double> halves, const RunOptions& run) {
  const std::uint64_t bins = counts.size();
  for_each(
      runtime, {0, values.size()}, uses(sum_into(counts), read(values), sum_into(halves)),
      [=] YOKE_HD(std::uint64_t i, Sum<std::int64_t> count, Tile<const Cell> in, Sum<double> half) {
        count.add(in[i] % bins, 1);
        half.add(in[i] % 2, in[i] / 2.0);
      },
      {}, run);
}

Report sum_stretches(Runtime& runtime, const Array<Cell>& starts, const Array<Cell>& values,
                     Array<Cell>& sums, const RunOptions& run) {
  const auto stretches = [at = starts.host()](Range rows) {
    return Range{at[rows.begin], at[rows.end]};
  };
  return for_each(
      runtime, Grid{{0, sums.size()}},
      uses(read(starts).halo(1), read(values).rows(stretches), write(sums)),
      [] YOKE_HD(std::uint64_t row, Tile<const Cell> start, Tile<const Cell> in, Tile<Cell> out) {
        out[row] = 0;
        for (Cell at = start[row]; at < start[row + 1]; ++at) out[row] += in[at];
      },
      {.task_size = 7}, run);
}

ResidueCounts count_residues(Runtime& runtime, Range indices, bool declared,
                             const RunOptions& run) {
  const LoopOptions options{.task_size = 50};
  if (!declared)
    return transform_reduce(runtime, indices, ResidueCounts{}, JoinCounts{}, OneResidue{}, options,
                            run)
        .value;
  const Cells unused(1);
  return transform_reduce(runtime, indices, uses(read_all(unused)), ResidueCounts{}, JoinCounts{},
                          OneResidue{}, options, run)
      .value;
}

}  // namespace yoke::test

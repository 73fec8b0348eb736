#include "runtime/chains/programs.hpp"

namespace yoke::test {
namespace {

struct BlendBody {
  Blend blend;

  YOKE_HD std::uint64_t operator()(std::uint64_t y, std::uint64_t x, Tile<const Cell> first,
                                   Tile<const Cell> second, Tile<Cell> to) const {
    if (!blend.sets(x)) return 0;
    return to(y, x) = blend(y, x, first, second, blend.updates ? to(y, x) : 0);
  }
};

LoopOptions options_of(const Blend& blend) {
  return {.second_halo = blend.is_local ? std::optional(1U) : std::nullopt};
}

}  // namespace

Report Blend::run(Runtime& runtime, Grid<2> grid, const Use<const Cell>& first,
                  const Use<const Cell>& second, const Use<Cell>& to,
                  const RunOptions& options) const {
  return for_each(runtime, grid, uses(first, second, to), BlendBody{*this}, options_of(*this),
                  options);
}

void Blend::queue(Chain& chain, Grid<2> grid, const Use<const Cell>& first,
                  const Use<const Cell>& second, const Use<Cell>& to) const {
  for_each(chain, grid, uses(first, second, to), BlendBody{*this}, options_of(*this));
}

Pending<std::uint64_t> Blend::queue_and_sum(Chain& chain, Grid<2> grid,
                                            const Use<const Cell>& first,
                                            const Use<const Cell>& second,
                                            const Use<Cell>& to) const {
  return transform_reduce(chain, grid, uses(first, second, to), std::uint64_t{100}, std::plus{},
                          BlendBody{*this}, options_of(*this));
}

void queue_ring_step(Chain& chain, const Array<Cell>& from, Array<Cell>& to) {
  const Extents shape = from.shape();
  const auto declared = uses(read(from).halo(1).periodic(), overwrite(to));
  if (shape.rank() == 1) {
    for_each(chain, {0, shape[0]}, declared,
             [] YOKE_HD(std::uint64_t i, Tile<const Cell> in, Tile<Cell> out) {
               out[i] = 3 * in[i - 1] + in[i + 1];
             });
  } else if (shape.rank() == 3) {
    for_each(chain, Grid{{0, shape[0]}, {0, shape[1]}, {0, shape[2]}}, declared,
             [] YOKE_HD(std::uint64_t z, std::uint64_t y, Range xs, Tile<const Cell> in,
                        Tile<Cell> out) {
               for (std::uint64_t x = xs.begin; x < xs.end; ++x)
                 out(z, y, x) = 3 * in(z - 1, y, x) + in(z + 1, y, x);
             },
             {.second_halo = 0});
  } else {  // The arrays have more axes than this grid.
    const std::uint64_t lines = shape[2], cells = shape[3];
    for_each(chain, Grid{{0, shape[0]}, {0, shape[1]}}, declared,
             [=] YOKE_HD(std::uint64_t w, std::uint64_t z, Tile<const Cell> in, Tile<Cell> out) {
               for (std::uint64_t y = 0; y < lines; ++y) {
                 for (std::uint64_t x = 0; x < cells; ++x)
                   out(w, z, y, x) = 3 * in(w - 1, z, y, x) + in(w + 1, z, y, x);
               }
             });
  }
}

TransformReduceRun<std::uint64_t> number_places(Runtime& runtime, Grid<4> grid, Array<Cell>& to,
                                                const RunOptions& options) {
  const std::uint64_t planes = to.shape()[1], lines = to.shape()[2], cells = to.shape()[3];
  return transform_reduce(
      runtime, grid, uses(overwrite(to)), std::uint64_t{0}, std::plus{},
      [=] YOKE_HD(std::uint64_t w, std::uint64_t z, std::uint64_t y, std::uint64_t x,
                  Tile<Cell> out) {
        out(w, z, y, x) = static_cast<Cell>(((w * planes + z) * lines + y) * cells + x);
        return 1;
      },
      options);
}

void queue_ghost_rows(Chain& chain, Array<Cell>& array) {
  const std::uint64_t rows = array.shape()[0], cols = array.shape()[1];
  for (const std::uint64_t ghost : {std::uint64_t{0}, rows - 1}) {
    for_each(chain, Grid{{ghost, ghost + 1}, {0, cols}},
             uses(read(array).halo(2).periodic().unwritten(), write(array)),
             [] YOKE_HD(std::uint64_t y, std::uint64_t x, Tile<const Cell> in, Tile<Cell> out) {
               out(y, x) = in(y == 0 ? y - 2 : y + 2, x);
             });
  }
}

}  // namespace yoke::test

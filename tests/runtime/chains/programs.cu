#include "runtime/chains/programs.hpp"

namespace yoke::test {
namespace {

struct BlendBody {
  Blend blend;

  YOKE_HD std::uint64_t operator()(std::uint64_t y, std::uint64_t x, Tile<const Cell> first,
                                   Tile<const Cell> second, Tile<Cell> to) const {
    return to(y, x) = blend(y, x, first, second, blend.updates ? to(y, x) : 0);
  }
};

}  // namespace

void Blend::queue(Chain& chain, Grid<2> grid, const Use<const Cell>& first,
                  const Use<const Cell>& second, const Use<Cell>& to) const {
  for_each(chain, grid, uses(first, second, to), BlendBody{*this});
}

Pending<std::uint64_t> Blend::queue_and_sum(Chain& chain, Grid<2> grid,
                                            const Use<const Cell>& first,
                                            const Use<const Cell>& second,
                                            const Use<Cell>& to) const {
  return transform_reduce(chain, grid, uses(first, second, to), std::uint64_t{100}, std::plus{},
                          BlendBody{*this});
}

void queue_line_step(Chain& chain, const Array<Cell>& from, Array<Cell>& to) {
  for_each(chain, {1, from.size() - 1}, uses(read(from).halo(1), write(to)),
           [] YOKE_HD(std::uint64_t i, Tile<const Cell> in, Tile<Cell> out) {
             out[i] = 3 * in[i - 1] + in[i + 1];
           });
}

void queue_volume_step(Chain& chain, const Array<Cell>& from, Array<Cell>& to) {
  const Extents shape = from.shape();
  for_each(
      chain, Grid{{1, shape[0] - 1}, {0, shape[1]}, {0, shape[2]}},
      uses(read(from).halo(1), overwrite(to)),
      [] YOKE_HD(std::uint64_t z, std::uint64_t y, Range xs, Tile<const Cell> in, Tile<Cell> out) {
        for (std::uint64_t x = xs.begin; x < xs.end; ++x)
          out(z, y, x) = 3 * in(z - 1, y, x) + in(z + 1, y, x);
      });
}

}  // namespace yoke::test

#include "runtime/arrays/programs.hpp"

namespace yoke::test {

void checked_shift(Runtime& runtime, Grid<2> grid, const Use<const Cell>& from, const Use<Cell>& to,
                   std::array<int, 3> dy_dx_write_dx, const RunOptions& run,
                   const LoopOptions& options) {
  const std::array<int, 3> by = dy_dx_write_dx;
  for_each(
      runtime, grid, uses(from, to),
      [=] YOKE_HD(std::uint64_t y, std::uint64_t x, Tile<const Cell> in, Tile<Cell> out) {
        out(y, x + by[2]) = in(y + by[0], x + by[1]);
      },
      options, run);
}

}  // namespace yoke::test

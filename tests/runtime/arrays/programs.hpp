// Loops for the tests to run. nvcc compiles them where there is one, so that a GPU can take part.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "yoke/algorithm.hpp"

namespace yoke::test {

using Cell = std::uint32_t;
using Cells = std::vector<Cell>;

/// A step on a grid of `rows` by `cols`, in which every wrong or stale cell shows.
struct Mix {
  std::uint64_t rows;
  std::uint64_t cols;
  Cell salt = 1;
  std::uint64_t reach = 1;  ///< It reads this many rows up and down, as far as there are any.
  bool updates = false;     ///< It also reads the cell that it sets.
  unsigned fail_lease = 0;  ///< A real GPU fails once it has been given this lease, from 1.
  bool traps = false;       ///< A real GPU's kernel traps.

  [[nodiscard]] Grid<2> all() const { return {{0, rows}, {0, cols}}; }
  [[nodiscard]] Grid<2> inside() const { return {{1, rows - 1}, {1, cols - 1}}; }

  /// A task is one row.
  Report run(Runtime& runtime, Grid<2> grid, const Use<const Cell>& from, const Use<Cell>& to,
             const RunOptions& options) const;

  void plainly(Grid<2> grid, const Cells& from, Cells& to) const {
    for (std::uint64_t y = grid.axes[0].begin; y < grid.axes[0].end; ++y) {
      const std::uint64_t up = y - std::min(y, reach);
      const std::uint64_t down = std::min(y + reach, rows - 1);
      for (std::uint64_t x = grid.axes[1].begin; x < grid.axes[1].end; ++x) {
        Cell& cell = to[y * cols + x];
        cell = 3 * from[up * cols + x] + 5 * from[down * cols + cols - 1 - x] + salt +
               (updates ? 7 * cell : 0);
      }
    }
  }
};

/// The five-point stencil, inside the edges.
Report smooth(Runtime& runtime, const Array<float>& from, Array<float>& to, const RunOptions& run);

/// Sets each cell to 1000000 z + 1000 y + x, a run of x at a time, and counts the cells.
std::uint64_t number_cells(Runtime& runtime, Grid<3> grid, const Use<Cell>& to,
                           const RunOptions& run);

/// Loops over the inner columns. It sets the odd ones to 1, and the first and the last to 2.
void mark_odd_cells_and_walls(Runtime& runtime, Extents shape, const Use<Cell>& to,
                              const RunOptions& run);

/// Adds the count of each value modulo the size of `counts`, and each value's half by its last bit.
void count_values(Runtime& runtime, const Cells& values, std::span<std::int64_t> counts,
                  std::span<double> halves, const RunOptions& run);

/// Sets each of `sums` to that of its stretch of `values`.
Report sum_stretches(Runtime& runtime, const Array<Cell>& starts, const Array<Cell>& values,
                     Array<Cell>& sums, const RunOptions& run);

using ResidueCounts = std::array<Cell, 4096>;

/// How many of the indices are at each place modulo 4096, by joining one ResidueCounts for each.
ResidueCounts count_residues(Runtime& runtime, Range indices, bool declared, const RunOptions& run);

/// Copies from(y + dy, x + dx) to to(y, x + write_dx), with the checks on.
void checked_shift(Runtime& runtime, Grid<2> grid, const Use<const Cell>& from, const Use<Cell>& to,
                   std::array<int, 3> dy_dx_write_dx, const RunOptions& run,
                   const LoopOptions& options = {});

}  // namespace yoke::test

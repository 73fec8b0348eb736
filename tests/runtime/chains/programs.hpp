// Loops for the tests of chains. nvcc compiles them where there is one.
#pragma once

#include "runtime/arrays/programs.hpp"

namespace yoke::test {

/// A loop on three grids of one shape, in which every wrong, stale or early cell shows.
struct Blend {
  std::uint64_t rows;
  std::uint64_t cols;
  Cell salt = 1;
  /// It reads this many rows up and down of its two inputs, as far as there are any.
  std::array<std::uint64_t, 2> reach{1, 0};
  bool updates = false;   ///< It also reads the cell that it sets.
  bool periodic = false;  ///< Its first input's rows go round the ends.
  bool is_local = false;  ///< It reads no further than the next column, and promises so.
  /// If 0 or 1, it sets only the columns of that parity, and reads its first input in the others.
  std::uint64_t colour = both_colours;

  static constexpr std::uint64_t both_colours = 2;

  [[nodiscard]] Grid<2> all() const { return {{0, rows}, {0, cols}}; }

  /// The new value of a cell, for inputs that are indexed as a Tile is.
  template <class In>
  [[nodiscard]] YOKE_HD Cell operator()(std::uint64_t y, std::uint64_t x, In first, In second,
                                        Cell old) const {
    const auto up = [&](std::uint64_t by) { return y > by ? y - by : 0; };
    const auto down = [&](std::uint64_t by) { return y + by < rows ? y + by : rows - 1; };
    const std::uint64_t own = colour == both_colours ? x : x ^ 1;
    const std::uint64_t other = colour != both_colours ? own
                                : is_local             ? x - (x != 0)
                                                       : cols - 1 - x;
    return 3 * first(periodic ? y - reach[0] : up(reach[0]), own) +
           5 * first(periodic ? y + reach[0] : down(reach[0]), other) +
           7 * second(up(reach[1]), x) +
           11 * second(down(reach[1]), is_local && x + 1 < cols ? x + 1 : x) + salt +
           (updates ? 13 * old : 0);
  }
  [[nodiscard]] YOKE_HD bool sets(std::uint64_t x) const { return x % 2 != 1 - colour; }

  /// Returns the sum of the new values.
  std::uint64_t plainly(Grid<2> grid, const Cells& first, const Cells& second, Cells& to) const {
    const auto indexed = [this](const Cells& cells) {
      return [&cells, this](std::uint64_t y, std::uint64_t x) {
        return cells[(y < rows ? y : y < 2 * rows ? y - rows : y + rows) * cols + x];
      };
    };
    std::uint64_t sum = 0;
    for (std::uint64_t y = grid.axes[0].begin; y < grid.axes[0].end; ++y) {
      for (std::uint64_t x = grid.axes[1].begin; x < grid.axes[1].end; ++x) {
        Cell& cell = to[y * cols + x];
        if (sets(x)) sum += cell = (*this)(y, x, indexed(first), indexed(second), cell);
      }
    }
    return sum;
  }

  /// The declaration that its first input needs.
  [[nodiscard]] Use<const Cell> declared(const Use<const Cell>& first) const {
    const Use<const Cell> near = (periodic ? first.periodic() : first).halo(reach[0]);
    return colour == both_colours ? near : near.unwritten();
  }

  Report run(Runtime& runtime, Grid<2> grid, const Use<const Cell>& first,
             const Use<const Cell>& second, const Use<Cell>& to, const RunOptions& options) const;
  void queue(Chain& chain, Grid<2> grid, const Use<const Cell>& first,
             const Use<const Cell>& second, const Use<Cell>& to) const;
  [[nodiscard]] Pending<std::uint64_t> queue_and_sum(Chain& chain, Grid<2> grid,
                                                     const Use<const Cell>& first,
                                                     const Use<const Cell>& second,
                                                     const Use<Cell>& to) const;
};

/// On one axis, on three or on four: each cell becomes thrice the one in the row before it, plus
/// the one in the row after it. The rows go round the ends.
void queue_ring_step(Chain& chain, const Array<Cell>& from, Array<Cell>& to);

/// Sets each cell to its place in the array, and counts the cells.
TransformReduceRun<std::uint64_t> number_places(Runtime& runtime, Grid<4> grid, Array<Cell>& to,
                                                const RunOptions& options);

/// Copies the last row but one to the first, and the second to the last.
void queue_ghost_rows(Chain& chain, Array<Cell>& array);

}  // namespace yoke::test

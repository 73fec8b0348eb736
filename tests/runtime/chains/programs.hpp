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
  bool updates = false;  ///< It also reads the cell that it sets.

  [[nodiscard]] Grid<2> all() const { return {{0, rows}, {0, cols}}; }

  /// The new value of a cell, for inputs that are indexed as a Tile is.
  template <class In>
  [[nodiscard]] YOKE_HD Cell operator()(std::uint64_t y, std::uint64_t x, In first, In second,
                                        Cell old) const {
    const auto up = [&](std::uint64_t by) { return y > by ? y - by : 0; };
    const auto down = [&](std::uint64_t by) { return y + by < rows ? y + by : rows - 1; };
    return 3 * first(up(reach[0]), x) + 5 * first(down(reach[0]), cols - 1 - x) +
           7 * second(up(reach[1]), x) + 11 * second(down(reach[1]), x) + salt +
           (updates ? 13 * old : 0);
  }

  /// Returns the sum of the new values.
  std::uint64_t plainly(Grid<2> grid, const Cells& first, const Cells& second, Cells& to) const {
    const auto indexed = [this](const Cells& cells) {
      return [&cells, this](std::uint64_t y, std::uint64_t x) { return cells[y * cols + x]; };
    };
    std::uint64_t sum = 0;
    for (std::uint64_t y = grid.axes[0].begin; y < grid.axes[0].end; ++y) {
      for (std::uint64_t x = grid.axes[1].begin; x < grid.axes[1].end; ++x)
        sum += to[y * cols + x] = (*this)(y, x, indexed(first), indexed(second), to[y * cols + x]);
    }
    return sum;
  }

  void queue(Chain& chain, Grid<2> grid, const Use<const Cell>& first,
             const Use<const Cell>& second, const Use<Cell>& to) const;
  [[nodiscard]] Pending<std::uint64_t> queue_and_sum(Chain& chain, Grid<2> grid,
                                                     const Use<const Cell>& first,
                                                     const Use<const Cell>& second,
                                                     const Use<Cell>& to) const;
};

/// On one axis and on three: each cell becomes thrice the one before it, plus the one after it.
void queue_line_step(Chain& chain, const Array<Cell>& from, Array<Cell>& to);
void queue_volume_step(Chain& chain, const Array<Cell>& from, Array<Cell>& to);

}  // namespace yoke::test

// The indices of a loop, and its options.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yoke/error.hpp"
#include "yoke/range.hpp"
#include "yoke/view.hpp"

namespace yoke {

/// A Range that can be written `{begin, end}` with integers of any type.
struct GridAxis : Range {
  GridAxis(Range range = {}) : Range(range) {}  // NOLINT(*-explicit-*)
  /// Throws InvalidArgument if one is negative.
  GridAxis(std::integral auto first, std::integral auto past_last)
      : Range{index(first), index(past_last)} {}

 private:
  template <class Integer>
  static std::uint64_t index(Integer value) {
    if constexpr (std::is_signed_v<Integer>) {
      if (value < 0)
        throw InvalidArgument("a loop's range cannot have the index " + std::to_string(value));
    }
    return static_cast<std::uint64_t>(value);
  }
};

/// The indices of a loop, as a range for each of one to four axes.
template <unsigned Rank>
struct Grid {
  explicit Grid(GridAxis only)
    requires(Rank == 1)
      : axes{Range(only)} {}
  Grid(GridAxis rows, GridAxis cols)
    requires(Rank == 2)
      : axes{Range(rows), Range(cols)} {}
  Grid(GridAxis planes, GridAxis rows, GridAxis cols)
    requires(Rank == 3)
      : axes{Range(planes), Range(rows), Range(cols)} {}
  Grid(GridAxis volumes, GridAxis planes, GridAxis rows, GridAxis cols)
    requires(Rank == 4)
      : axes{Range(volumes), Range(planes), Range(rows), Range(cols)} {}

  std::array<Range, Rank> axes;
};

Grid(GridAxis) -> Grid<1>;
Grid(GridAxis, GridAxis) -> Grid<2>;
Grid(GridAxis, GridAxis, GridAxis) -> Grid<3>;
Grid(GridAxis, GridAxis, GridAxis, GridAxis) -> Grid<4>;

struct LoopOptions {
  /// Memory that the body reaches through captured pointers, as `{yoke::bytes_of(x)}`. Pageable
  /// memory is pinned if a GPU takes part, and device memory keeps the run on its GPU. A Buffer
  /// need not be named.
  std::vector<Bytes> shared{};
  /// Indices of the first axis in a task; 0 suits it to the grid. Lower it for few indices and a
  /// slow body.
  std::uint64_t task_size = 0;
  /// The body may be called again for an index, which lets the CPU take over from a GPU that fails.
  bool repeatable = false;
  /// For reports and stats, in place of the function's name.
  std::string name{};
  /// A promise about the second axis of the arrays that the loop has rows of: a call writes only at
  /// its own index, and reads no further than this from it. A chain can then keep a part of each
  /// row in a core's cache, where whole rows are too large.
  std::optional<std::uint32_t> second_halo{};
};

}  // namespace yoke

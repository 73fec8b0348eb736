// What a loop's code is handed, on either side. NVRTC compiles this too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/tile.hpp"

namespace yoke::detail {

/// Some indices of a loop. The axes that it lacks are the first ones here, and have one index.
struct Box {
  Range planes{0, 1};
  Range lines{0, 1};
  Range cells{0, 1};
};

/// A grid, cut into tasks along its first axis.
struct LoopTasks {
  Box grid;
  unsigned rank;
  std::uint64_t task_size;

  [[nodiscard]] YOKE_HD Range indices_of(Range tasks) const {
    const Range axis = rank == 1 ? grid.cells : rank == 2 ? grid.lines : grid.planes;
    const Range offsets = items_of(tasks, task_size, axis.size());
    return {axis.begin + offsets.begin, axis.begin + offsets.end};
  }

  /// The part of the grid that has those indices of the first axis.
  [[nodiscard]] YOKE_HD Box box_of(Range indices) const {
    Box box = grid;
    if (rank == 1) box.cells = indices;
    if (rank == 2) box.lines = indices;
    if (rank == 3) box.planes = indices;
    return box;
  }
};

/// A box, cut into patches for the blocks of a launch. A patch is `lanes` cells wide, and each
/// thread has `depth` cells of it, so that it has several loads in flight.
struct PatchGrid {
  static constexpr unsigned usual_threads = 256;
  static constexpr unsigned most_depth = 16;

  Box box{};
  std::uint64_t first_cell = 0;
  std::uint64_t across = 1;
  std::uint64_t down = 1;
  std::uint64_t patches = 0;
  unsigned threads = usual_threads;
  unsigned lanes = usual_threads;
  unsigned depth = 1;
};

/// What each block keeps in its shared memory: the sums, and then the arrays that are read whole.
enum class InBlock : std::uint8_t { nothing, sums, all };

/// The part of a kernel's argument that is the same for every loop.
struct LoopFrame {
  LoopTasks tasks{};
  char* sums = nullptr;
  void* folds = nullptr;  ///< One for each task, or for each block of a launch that strides.
  // The rest is for a launch that strides.
  PatchGrid patch_grid{};
  InBlock in_block = InBlock::nothing;
  void* origins[max_uses] = {};  // NOLINT(*-avoid-c-arrays)
};

/// The value of a loop that has none.
struct NoValue {};

template <class Join, class Body>
struct LoopFunctions {
  Join join;
  Body body;
};

/// A fold that may have had no term yet, which spares the caller an identity. Zero bytes are empty.
template <class T>
struct Fold {
  T value{};
  bool started = false;

  template <class Join>
  void add(const T& term, const Join& join) {
    if (started) {
      value = static_cast<T>(join(value, term));
    } else {
      value = term;
    }
    started = true;
  }
};

/// The loop's kernels, which loop_kernels.cuh defines.
template <unsigned Rank, class T, class Join, class Body, class... Handles>
struct LoopKernel;

inline namespace YOKE_TILE_CHECKS {
/// One that a block may copy to its shared memory.
template <class T>
struct WholeTile : Tile<T> {
  using Tile<T>::Tile;
};
}  // namespace YOKE_TILE_CHECKS

template <class Handle, template <class> class Kind>
inline constexpr bool is_a = std::is_same_v<Handle, Kind<typename Handle::Element>>;

template <unsigned Rank, class Body, class Last, class... Handles>
YOKE_HD constexpr bool takes_last_axis_as() {
  using Index = std::uint64_t;
  if constexpr (Rank == 1) {
    return requires(const Body& body, Handles... handles) { body(Last(), Handles(handles)...); };
  } else if constexpr (Rank == 2) {
    return requires(const Body& body, Handles... handles) {
      body(Index(), Last(), Handles(handles)...);
    };
  } else {
    return requires(const Body& body, Handles... handles) {
      body(Index(), Index(), Last(), Handles(handles)...);
    };
  }
}

inline namespace YOKE_TILE_CHECKS {

/// One entry of a loop's uses(), where it is for some tasks.
template <class Handle>
struct BoundUse {
  typename Handle::Element* origin;
  Binding binding;

  YOKE_HD static BoundUse at(void* origin, const Binding& binding) {
    return {static_cast<typename Handle::Element*>(origin), binding};
  }

  /// For a call with these indices of the first axis.
  [[nodiscard]] YOKE_HD Handle handle([[maybe_unused]] Range own) const {
#ifdef YOKE_CHECKED
    if (binding.own_rows) {
      Binding narrow = binding;
      const std::uint64_t halo = binding.halo;
      narrow.allowed[0] = {
          own.begin > halo ? own.begin - halo : 0,
          binding.lengths[0] - own.end > halo ? own.end + halo : binding.lengths[0]};
      return {origin, narrow};
    }
#endif
    return {origin, binding};
  }
};

/// Calls a body for `last`, which is an index of the last axis or a Range of them.
template <unsigned Rank, class Body, class Last, class... Handles>
YOKE_HD decltype(auto) call_body(const Body& body, [[maybe_unused]] std::uint64_t plane,
                                 [[maybe_unused]] std::uint64_t line, Last last,
                                 const BoundUse<Handles>&... bound) {
  if constexpr (Rank == 3) {
    return body(plane, line, last, bound.handle({plane, plane + 1})...);
  } else if constexpr (Rank == 2) {
    return body(line, last, bound.handle({line, line + 1})...);
  } else if constexpr (std::is_same_v<Last, Range>) {
    return body(last, bound.handle(last)...);
  } else {
    return body(last, bound.handle({last, last + 1})...);
  }
}

}  // namespace YOKE_TILE_CHECKS
}  // namespace yoke::detail

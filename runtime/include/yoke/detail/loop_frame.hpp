// What a loop's code is handed, on either side. NVRTC compiles this too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/tile.hpp"

namespace yoke::detail {

/// Some indices of a loop. The axes that it lacks are the first ones here, and have one index.
struct Box {
  Range volumes{0, 1};
  Range planes{0, 1};
  Range lines{0, 1};
  Range cells{0, 1};

  /// An axis of a loop that has `rank` of them.
  [[nodiscard]] YOKE_HD Range axis(unsigned rank, unsigned which) const {
    const unsigned later = rank - 1 - which;
    return later == 0 ? cells : later == 1 ? lines : later == 2 ? planes : volumes;
  }
  [[nodiscard]] YOKE_HD Box with(unsigned rank, unsigned which, Range indices) const {
    const unsigned later = rank - 1 - which;
    return {later == 3 ? indices : volumes, later == 2 ? indices : planes,
            later == 1 ? indices : lines, later == 0 ? indices : cells};
  }
  [[nodiscard]] YOKE_HD std::uint64_t size() const {
    return volumes.size() * planes.size() * lines.size() * cells.size();
  }
};

/// The indices of one call, but for those of the last axis.
struct Line {
  std::uint64_t volume = 0;
  std::uint64_t plane = 0;
  std::uint64_t line = 0;
};

/// A grid, cut into tasks. They divide its first axis, and if that is short a later one too.
struct LoopTasks {
  Box grid;
  unsigned rank;
  unsigned later_axis = 0;
  std::uint64_t task_size = 1;
  std::uint64_t parts = 1;  ///< Of the later axis.
  std::uint64_t part_size = 0;

  /// Those of the first axis.
  [[nodiscard]] YOKE_HD Range indices_of(Range tasks) const {
    if (parts != 1) tasks = {tasks.begin / parts, task_count(tasks.end, parts)};
    return part_of(0, tasks, task_size);
  }

  /// The part of the grid that has those indices of the first axis.
  [[nodiscard]] YOKE_HD Box box_of(Range indices) const { return grid.with(rank, 0, indices); }

  [[nodiscard]] YOKE_HD Box box_of_task(std::uint64_t task) const {
    const Box box = box_of(indices_of({task, task + 1}));
    if (parts == 1) return box;
    const std::uint64_t part = task % parts;
    return box.with(rank, later_axis, part_of(later_axis, {part, part + 1}, part_size));
  }

 private:
  [[nodiscard]] YOKE_HD Range part_of(unsigned which, Range pieces, std::uint64_t size) const {
    const Range axis = grid.axis(rank, which);
    const Range offsets = items_of(pieces, size, axis.size());
    return {axis.begin + offsets.begin, axis.begin + offsets.end};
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
  void* fault = nullptr;  ///< See LoopCode::fault_bytes.
  // The rest is for a launch that strides.
  PatchGrid patch_grid{};
  InBlock in_block = InBlock::nothing;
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
  } else if constexpr (Rank == 3) {
    return requires(const Body& body, Handles... handles) {
      body(Index(), Index(), Last(), Handles(handles)...);
    };
  } else {
    return requires(const Body& body, Handles... handles) {
      body(Index(), Index(), Index(), Last(), Handles(handles)...);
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

  /// For a call with these indices of the first axis and of the second, if it has that.
  [[nodiscard]] YOKE_HD Handle handle([[maybe_unused]] Range own,
                                      [[maybe_unused]] Range second = {}) const {
#ifdef YOKE_CHECKED
    if (binding.own_rows) {
      Binding narrow = binding;
      const std::uint64_t halo = binding.halo;
      narrow.allowed[0] = binding.periodic ? Range{own.begin - halo, own.end + halo}
                                           : with_halo(own, halo, binding.lengths[0]);
      if (binding.second_halo != Binding::no_promise)
        narrow.allowed[1] = with_halo(second, binding.second_halo, binding.lengths[1]);
      return {origin, narrow};
    }
#endif
    return {origin, binding};
  }
};

YOKE_HD inline Range as_range(Range indices) { return indices; }
YOKE_HD inline Range as_range(std::uint64_t index) { return {index, index + 1}; }

/// Calls a body for `last`, which is an index of the last axis or a Range of them.
template <unsigned Rank, class Body, class Last, class... Handles>
YOKE_HD decltype(auto) call_body(const Body& body, [[maybe_unused]] Line at, Last last,
                                 const BoundUse<Handles>&... bound) {
  if constexpr (Rank == 4) {
    return body(at.volume, at.plane, at.line, last,
                bound.handle(as_range(at.volume), as_range(at.plane))...);
  } else if constexpr (Rank == 3) {
    return body(at.plane, at.line, last, bound.handle(as_range(at.plane), as_range(at.line))...);
  } else if constexpr (Rank == 2) {
    return body(at.line, last, bound.handle(as_range(at.line), as_range(last))...);
  } else {
    return body(last, bound.handle(as_range(last))...);
  }
}

}  // namespace YOKE_TILE_CHECKS
}  // namespace yoke::detail

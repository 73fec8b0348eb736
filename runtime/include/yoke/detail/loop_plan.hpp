// The part of a loop that does not depend on its body. Include <yoke/algorithm.hpp>, not this.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <typeinfo>

namespace yoke::detail {

struct SumTarget {
  void* totals;
  std::uint64_t count;
  DType dtype;
};

template <class T>
struct SumInto : SumTarget {
  static_assert(Element<T> && sizeof(T) >= 4 && !std::is_const_v<T>,
                "yoke::sum_into needs writable floats, or integers of 32 or 64 bits");
  SumInto(T* first, std::size_t size) : SumTarget{first, size, dtype_of<T>()} {}
};

/// From combine_into(), in <yoke/rounds.hpp>.
struct CombineTarget {
  void* values;
  std::uint64_t count;
  DType dtype;
  CombineRule rule;
};

template <class T>
struct Combine : CombineTarget {};

using LoopUse = std::variant<Access, SumTarget, CombineTarget>;

template <class... Handles>
struct Uses {
  std::vector<LoopUse> list;
};

inline namespace YOKE_TILE_CHECKS {
/// One that a block may copy to its shared memory.
template <class T>
struct WholeTile : Tile<T> {
  using Tile<T>::Tile;
};
}  // namespace YOKE_TILE_CHECKS

template <class T>
std::conditional_t<alignof(T) <= 16, WholeTile<T>, Tile<T>> handle_for(const WholeUse<T>&);
template <class T>
Tile<T> handle_for(const Use<T>&);
template <class T>
Sum<T> handle_for(const SumInto<T>&);
template <class T>
Combined<T> handle_for(const Combine<T>&);
template <class Declared>
using HandleFor = decltype(handle_for(std::declval<const Declared&>()));

template <class Handle>
inline constexpr bool is_sum = std::is_same_v<Handle, Sum<typename Handle::Element>>;
template <class Handle>
inline constexpr bool is_combined = std::is_same_v<Handle, Combined<typename Handle::Element>>;
template <class Handle>
inline constexpr bool is_whole = std::is_same_v<Handle, WholeTile<typename Handle::Element>>;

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

  [[nodiscard]] YOKE_HD Box box_of(Range tasks) const {
    Box box = grid;
    if (rank == 1) box.cells = part(grid.cells, tasks);
    if (rank == 2) box.lines = part(grid.lines, tasks);
    if (rank == 3) box.planes = part(grid.planes, tasks);
    return box;
  }

  [[nodiscard]] YOKE_HD Range part(Range axis, Range tasks) const {
    const Range offsets = items_of(tasks, task_size, axis.size());
    return {axis.begin + offsets.begin, axis.begin + offsets.end};
  }
};

/// What each block keeps in its shared memory: the sums, and then the arrays that are read whole.
enum class InBlock : std::uint8_t { nothing, sums, all };

class LoopPlan {
 public:
  /// Throws InvalidArgument for an axis that runs backwards, is too long, or leaves an array.
  /// Each worker or block keeps a value of `value_bytes`, which are 0 for for_each.
  LoopPlan(const std::type_info& body, std::span<const Range> axes, std::span<const LoopUse> uses,
           std::size_t value_bytes, const LoopOptions& options);

  /// That of uses[use], for these tasks.
  [[nodiscard]] Binding binding(std::size_t use, Range some_tasks) const;
  /// Adds `sum_bytes` of one side's sums to the caller's totals.
  void merge_sums(const std::byte* sums) const;

  LoopTasks tasks;
  Plan plan;
  std::size_t sum_bytes = 0;
  InBlock in_block = InBlock::nothing;
  std::size_t block_bytes = 0;
  bool aliased = false;  ///< Two of the arrays overlap, and one of them is written.

 private:
  void place_in_block();

  std::vector<Binding> bindings_;
  std::vector<std::pair<SumTarget, std::size_t>> sums_;  ///< With their offsets.
};

/// The value of a loop that has none.
struct NoValue {};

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
  template <class Join>
  void merge(const Fold& more, const Join& join) {
    if (more.started) add(more.value, join);
  }
};

template <unsigned Rank, class Body, class Last, class... Handles>
constexpr bool takes_last_axis_as() {
  if constexpr (Rank == 1) {
    return std::is_invocable_v<const Body&, Last, Handles...>;
  } else if constexpr (Rank == 2) {
    return std::is_invocable_v<const Body&, std::uint64_t, Last, Handles...>;
  } else {
    return std::is_invocable_v<const Body&, std::uint64_t, std::uint64_t, Last, Handles...>;
  }
}

inline namespace YOKE_TILE_CHECKS {

/// One entry of a loop's uses(), where it is for some tasks.
template <class Handle>
struct BoundUse {
  typename Handle::Element* origin;
  Binding binding;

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

// A reduction along an axis. docs/reduce.md gives the order in which it adds.
#pragma once

#include <cstdint>
#include <vector>

#include "reduce/along_rules.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

inline constexpr unsigned most_narrow_lanes = 32;
inline constexpr unsigned most_wide_lanes = 4;
/// The pieces' totals are joined by a tree, each node of which joins so many in order.
inline constexpr unsigned branches = 32;

/// The axis is cut into *pieces*. A *slab* is one piece of one outer index, and has `inner` totals.
/// A task is some slabs, or some columns of one.
struct AlongLayout {
  std::uint64_t length;
  std::uint64_t inner;
  unsigned lanes;
  bool narrow;  ///< A slab's rows are too short to be read one at a time.
  std::uint64_t piece_rows;
  std::uint64_t pieces;
  std::uint64_t slabs;
  std::uint64_t task_slabs;
  std::uint64_t task_columns;
  std::uint64_t slab_tasks;

  struct Slab {
    std::uint64_t first;  ///< Its first element.
    unsigned rows;
  };

  [[nodiscard]] YOKE_HD Slab slab(std::uint64_t index) const {
    const std::uint64_t row = pieces == 1 ? 0 : take_place(index, pieces) * piece_rows;
    const std::uint64_t left = length - row;
    return {(index * length + row) * inner,
            static_cast<unsigned>(left < piece_rows ? left : piece_rows)};
  }

  /// Whether each keeps a warp busy for long. Such pieces differ in length, so a block takes only
  /// one slab at a time, lest its warps wait for each other.
  [[nodiscard]] bool has_long_totals() const { return narrow && piece_rows >= 4096; }

  /// The totals that come before a task's, where those of each slab follow one another.
  [[nodiscard]] YOKE_HD std::uint64_t totals_before(std::uint64_t task) const {
    const std::uint64_t column = take_place(task, slab_tasks) * task_columns;
    return (task * task_slabs < slabs ? task * task_slabs : slabs) * inner + column;
  }
  [[nodiscard]] YOKE_HD Range totals_of(Range tasks) const {
    return {totals_before(tasks.begin), totals_before(tasks.end)};
  }
};

/// A workload. Its tasks write the results, or else they find totals, which finish() joins.
struct AlongReduction {
  AlongReduction(const Strided& given, MutableView to, const ReduceAxes& axes, ReduceOp op);

  struct State {
    std::vector<std::uint64_t> packed{};
    /// The numbers of the totals that it has found, and those totals one after another.
    std::vector<Range> found{};
    std::vector<std::byte> totals{};
    bool overflowed = false;
  };

  [[nodiscard]] Plan plan() const;
  static State make_state(Side /*side*/) { return {}; }
  void cpu(const Claim& claim, State& state) const;
  void merge(State& state);
  Kernel gpu(GpuContext& gpu);
  void finish(Runtime& runtime);

  [[nodiscard]] bool writes_results() const {
    // So few come from a GPU through the runtime's pinned memory, sooner than theirs is pinned.
    constexpr std::uint64_t few_bytes = 16 << 20;
    const bool are_few =
        values.on_device && !results.on_device && results.bytes().size <= few_bytes;
    return layout.pieces == 1 && !are_few;
  }

  /// Zeros, until a side puts there what it has found.
  std::byte* room_for_totals();

  Strided values;
  MutableView results;
  AlongKind kind;
  AlongLayout layout;
  std::size_t total_bytes;
  std::vector<std::byte> totals{};
  MutableView on_host{};   ///< Where the results go, unless the tasks write them.
  bool is_joined = false;  ///< A GPU has put them there.
  bool overflowed = false;
};

/// The CPU's loops for one task.
void reduce_task(const AlongReduction& job, std::uint64_t task, const Claim& claim,
                 AlongReduction::State& state);

}  // namespace yoke::detail

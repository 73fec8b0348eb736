// How a job says what it touches, so that the runtime can move it. docs/arrays.md is the guide.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "yoke/array.hpp"
#include "yoke/extents.hpp"
#include "yoke/options.hpp"
#include "yoke/range.hpp"
#include "yoke/view.hpp"

namespace yoke {

/// One array, and how each task touches it. Make one with the functions below.
class Access {
 public:
  enum class Mode : std::uint8_t { read, write, overwrite, update };
  /// The part of the array that a task may touch.
  enum class Reach : std::uint8_t {
    own_rows,
    whole,
    by_address,  ///< The whole, through the body's own pointers. So it can never be moved.
    gpu_alone,   ///< The whole, if the task runs on the job's one GPU. CPU workers leave it alone.
  };

  /// What the runtime reads. It may change from release to release.
  struct Detail {
    Mode mode = Mode::read;
    Reach reach = Reach::own_rows;
    Bytes memory{};
    Extents shape{};
    std::size_t element_bytes = 1;
    /// Task t has `task_indices` of the `indices`, and index i has row i unless there is a map.
    Range indices{0, std::numeric_limits<std::uint64_t>::max()};
    std::uint64_t task_indices = 1;
    /// Where a loop's tasks divide a later axis too: this many in a row have the same index.
    std::uint64_t index_tasks = 1;
    std::function<Range(Range)> row_map{};
    std::uint64_t halo = 0;
    bool periodic = false;
    bool unwritten = false;
    /// These are rows at the far end of an array that another access names, which a periodic halo
    /// reaches. A GPU makes no room to keep them.
    bool wrapped = false;
    /// Each byte is read just once, so a kernel loses nothing by reading it across the link.
    bool single_pass = false;
    /// Supplies the bytes of `memory`, whose data is then null.
    InputReader reader{};
    /// For a loop: the caller's values, with which each side's own copy is combined by the `rule`.
    /// Each worker and each block has a copy, or else each side, which is `memory` for the GPU.
    std::optional<MutableView> totals{};
    CombineRule rule = CombineRule::sum;
    bool copy_per_worker = false;

    [[nodiscard]] bool writes() const { return mode != Mode::read; }
    /// Whether any task may touch any of it.
    [[nodiscard]] bool whole() const { return reach != Reach::own_rows; }
    [[nodiscard]] std::uint64_t row_bytes() const { return shape.row_size() * element_bytes; }
  };

  explicit Access(Detail given) : detail(std::move(given)) {}

  Detail detail;
};

/// An Access to elements of T, which is const if they are only read.
template <class T>
class Use : public Access {
 public:
  using Access::Access;

  /// Also reads this many rows before and after its own, as far as the array goes.
  [[nodiscard]] Use halo(std::uint64_t rows) const {
    Use use = *this;
    use.detail.halo = rows;
    return use;
  }

  /// In a loop: the halo goes round the array's ends, so that row -1 is the last row and row `rows`
  /// is the first. The access then counts as three of the `max_uses`.
  [[nodiscard]] Use periodic() const {
    Use use = *this;
    use.detail.periodic = true;
    return use;
  }

  /// For a read: promises that the job writes no cell that it reads through this. The job may then
  /// name the array a second time, to write others.
  [[nodiscard]] Use unwritten() const {
    Use use = *this;
    use.detail.unwritten = true;
    return use;
  }

  /// Touches the rows that `map` gives for a range of a loop's first axis, or of a plan's tasks.
  /// Later ranges must give later rows. It is called on the host, from any thread.
  [[nodiscard]] Use rows(const std::function<Range(Range)>& map) const {
    Use use = *this;
    use.detail.row_map = map;
    return use;
  }

  /// In a Plan: each task has this many rows, and not one. The last may have fewer.
  [[nodiscard]] Use per_task(std::uint64_t rows) const {
    Use use = *this;
    use.detail.task_indices = rows;
    return use;
  }

  /// Streams a read() from `reader`, a few rows at a time. Only the size of the data counts.
  [[nodiscard]] Use from(const InputReader& reader) const {
    Use use = *this;
    use.detail.memory = {nullptr, detail.memory.size};
    use.detail.reader = reader;
    return use;
  }
};

namespace detail {

/// A type of its own, so that a loop's kernel can be compiled to suit.
template <class T>
struct WholeUse : Use<T> {
  using Use<T>::Use;
};

/// An optional Extents that can still be written `{rows, cols}`.
struct ShapeIfAny {
  ShapeIfAny() = default;
  template <class... Given>
    requires std::constructible_from<Extents, Given...>
  ShapeIfAny(Given... given) : extents(Extents(given...)) {}  // NOLINT(*-explicit-*)

  std::optional<Extents> extents{};
};

template <class T>
Use<T> describe(Array<T>& array) {
  return Use<T>({.memory = array.bytes(), .shape = array.shape(), .element_bytes = sizeof(T)});
}
template <class T>
Use<const T> describe(const Array<T>& array) {
  return Use<const T>(
      {.memory = array.bytes(), .shape = array.shape(), .element_bytes = sizeof(T)});
}
template <class Void>
Use<Void> describe(const BasicView<Void>& view) {
  return Use<Void>(
      {.memory = view.bytes(), .shape = view.size, .element_bytes = size_of(view.dtype)});
}
template <class R, class T = ElementOf<R>>
Use<T> describe(R& range) {
  static_assert(std::is_trivially_copyable_v<T>, "yoke moves only trivially copyable elements");
  return Use<T>({.memory = bytes_of(range), .shape = std::size(range), .element_bytes = sizeof(T)});
}

template <Access::Mode mode, class T>
auto declare(Use<T> use, const ShapeIfAny& shape) {
  constexpr bool writes = mode != Access::Mode::read;
  static_assert(!writes || !std::is_const_v<T>,
                "yoke::write, overwrite and update need an array that is not const");
  use.detail.mode = mode;
  use.detail.shape = shape.extents.value_or(use.detail.shape);
  return Use<std::conditional_t<writes, T, const T>>(std::move(use.detail));
}

template <class T>
WholeUse<T> whole(Use<T> use) {
  use.detail.reach = Access::Reach::whole;
  return WholeUse<T>(std::move(use.detail));
}

}  // namespace detail

// Each takes an Array, or a vector, span, Buffer, DeviceSpan or View, which is moved for that run
// only. Those have one axis, unless they are given a `shape`.

/// A task reads its own rows.
template <class Data>
auto read(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::declare<Access::Mode::read>(detail::describe(data), shape);
}
/// A task may set any cells of its own rows. The others keep their values.
template <class Data>
auto write(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::declare<Access::Mode::write>(detail::describe(data), shape);
}
/// A task sets every cell of its own rows, and reads none before setting it. So the old rows need
/// not cross the link.
template <class Data>
auto overwrite(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::declare<Access::Mode::overwrite>(detail::describe(data), shape);
}
/// A task may read and may write its own rows.
template <class Data>
auto update(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::declare<Access::Mode::update>(detail::describe(data), shape);
}
/// Every task may read all of it.
template <class Data>
auto read_all(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::whole(yoke::read(data, shape));
}

}  // namespace yoke

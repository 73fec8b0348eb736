// How a job says what it touches, so that the runtime can move it. docs/arrays.md is the guide.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "yoke/array.hpp"
#include "yoke/extents.hpp"
#include "yoke/range.hpp"
#include "yoke/view.hpp"

namespace yoke {

/// One array, and the rows of it that each task touches. Make one with the functions below.
class Access {
 public:
  enum class Mode : std::uint8_t { read, write, update, read_all };

  /// What the runtime reads. It may change from release to release.
  struct Detail {
    Mode mode = Mode::read;
    Bytes memory{};
    Extents shape{};
    std::size_t element_bytes = 1;
    /// Task t has `task_indices` of the `indices`, and index i has row i unless there is a map.
    Range indices{0, std::numeric_limits<std::uint64_t>::max()};
    std::uint64_t task_indices = 1;
    std::function<Range(Range)> row_map{};
    std::uint64_t halo = 0;
    /// The part of the second and the third axis that is written, if not all of it.
    std::array<std::optional<Range>, 2> written{};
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
  constexpr bool writes = mode == Access::Mode::write || mode == Access::Mode::update;
  static_assert(!writes || !std::is_const_v<T>,
                "yoke::write and yoke::update need an array that is not const");
  use.detail.mode = mode;
  use.detail.shape = shape.extents.value_or(use.detail.shape);
  using Declared = Use<std::conditional_t<writes, T, const T>>;
  return std::conditional_t<mode == Access::Mode::read_all, WholeUse<const T>, Declared>(
      std::move(use.detail));
}

}  // namespace detail

// Each takes an Array, or a vector, span, Buffer, DeviceSpan or View, which is moved for that run
// only. Those have one axis, unless they are given a `shape`.

/// A task reads its own rows.
template <class Data>
auto read(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::declare<Access::Mode::read>(detail::describe(data), shape);
}
/// A task sets every cell that it has of its own rows, and reads none before setting it.
template <class Data>
auto write(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::declare<Access::Mode::write>(detail::describe(data), shape);
}
/// A task may read and may write its own rows.
template <class Data>
auto update(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::declare<Access::Mode::update>(detail::describe(data), shape);
}
/// Every task may read all of it.
template <class Data>
auto read_all(Data&& data, const detail::ShapeIfAny& shape = {}) {
  return detail::declare<Access::Mode::read_all>(detail::describe(data), shape);
}

}  // namespace yoke

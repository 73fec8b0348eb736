// An array that stays on the GPU from one run to the next. docs/arrays.md is the guide.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "yoke/extents.hpp"
#include "yoke/range.hpp"
#include "yoke/view.hpp"

namespace yoke {

class Batch;
class Runtime;

namespace detail {

struct ArrayMemory {
  std::shared_ptr<ArrayState> state{};
  void* data = nullptr;
  Extents shape{};
};

ArrayMemory make_array(Runtime& runtime, Extents shape, std::size_t element_bytes);
ArrayMemory borrow_array(Runtime& runtime, Bytes memory, Extents shape, std::size_t element_bytes);
/// What Array::host and Array::edit do. It returns the elements of those rows.
Range hand_out(const ArrayMemory& array, Range rows, std::size_t element_bytes, bool writable);

}  // namespace detail

/// Host memory with a cache on each GPU of one runtime. Rows that a GPU has worked on stay there,
/// up to RuntimeOptions::gpu_memory, and cross the link again only when another side needs them.
///
/// Name it in a loop's uses(), or pass it wherever a View is taken. Runs may read it at the same
/// time; one that writes it must have it alone. It may outlive the runtime.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Array {
 public:
  Array() = default;
  /// All zeros.
  Array(Runtime& runtime, Extents shape) : memory_(detail::make_array(runtime, shape, sizeof(T))) {}
  Array(Array&& other) noexcept { *this = std::move(other); }
  Array& operator=(Array&& other) noexcept {
    memory_ = std::exchange(other.memory_, {});
    return *this;
  }

  /// An Array whose host memory is the caller's, which must outlive it. A job may name that memory
  /// in any way; other code reaches it through host() and edit() until the Array is destroyed.
  ///
  /// The destructor brings the memory up to date. If a GPU has failed with the only copy of some
  /// rows, and no exception has told the program so, it calls std::terminate. To get the exception
  /// instead, call host() first.
  static Array borrow(Runtime& runtime, std::span<T> memory, Extents shape) {
    Array array;
    array.memory_ = detail::borrow_array(runtime, bytes_of(memory), shape, sizeof(T));
    return array;
  }
  static Array borrow(Runtime& runtime, std::span<T> memory) {
    return borrow(runtime, memory, memory.size());
  }

  [[nodiscard]] const Extents& shape() const { return memory_.shape; }
  [[nodiscard]] std::size_t size() const { return shape().size(); }

  // These throw BufferUndefined if a GPU has failed with the only copy of some of the rows, and
  // InvalidArgument while a run is writing the array; edit() also while one is reading it.

  /// Brings back what only a GPU has. The span is good until a run writes the array.
  std::span<const T> host() const { return host({0, shape()[0]}); }
  /// The same, and drops the GPUs' copies. Write through the span only until the next run.
  std::span<T> edit()
    requires(!std::is_const_v<T>)
  {
    return edit({0, shape()[0]});
  }

  // The same for some rows, and no others move. The span begins at the first of them.

  std::span<const T> host(Range rows) const { return hand_out(rows, false); }
  std::span<T> edit(Range rows)
    requires(!std::is_const_v<T>)
  {
    return hand_out(rows, true);
  }

  /// For a Plan. The host's bytes may be stale outside a run that names them.
  [[nodiscard]] Bytes bytes() const {
    return {memory_.data, size() * sizeof(T), false, memory_.state.get()};
  }

  operator View() const  // NOLINT(*-explicit-*)
    requires Element<T>
  {
    return view<const void>();
  }
  operator MutableView()  // NOLINT(*-explicit-*)
    requires(Element<T> && !std::is_const_v<T>)
  {
    return view<void>();
  }

 private:
  friend class Batch;

  [[nodiscard]] std::span<T> hand_out(Range rows, bool writable) const {
    const Range elements = detail::hand_out(memory_, rows, sizeof(T), writable);
    return {static_cast<T*>(memory_.data) + elements.begin, elements.size()};
  }

  template <class Void>
  [[nodiscard]] BasicView<Void> view() const {
    BasicView<Void> whole(memory_.data, size(), dtype_of<T>());
    whole.array = memory_.state.get();
    return whole;
  }

  detail::ArrayMemory memory_;
};

template <class T>
Bytes bytes_of(const Array<T>& array) {
  return array.bytes();
}

}  // namespace yoke

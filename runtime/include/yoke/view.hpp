// Non-owning views of the memory that a job works on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <type_traits>

#include "yoke/dtype.hpp"

namespace yoke {

/// Where a job's data lies. The runtime finds this out by itself.
enum class Memory : std::uint8_t {
  pageable,  ///< Ordinary host memory. It reaches a GPU by staging, or is pinned for the run.
  pinned,    ///< Host memory that a GPU reads and writes where it lies, such as a Buffer.
  device,    ///< GPU memory. Only that GPU works on it.
};

/// Elements in GPU memory. It has no begin() or operator[], because the host must not read them.
template <class T>
class DeviceSpan {
 public:
  DeviceSpan() = default;
  DeviceSpan(T* data, std::size_t size) : data_(data), size_(size) {}
  template <class Other>
    requires std::is_same_v<const Other, T>
  DeviceSpan(const DeviceSpan<Other>& other)  // NOLINT(*-explicit-*)
      : DeviceSpan(other.data(), other.size()) {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] DeviceSpan subspan(std::size_t offset, std::size_t size) const {
    return {data_ + offset, size};
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

namespace detail {

class ArrayState;

template <class R>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<R&>()))>;

template <class T>
std::true_type on_device(const DeviceSpan<T>*);
std::false_type on_device(const void*);

template <class R>
inline constexpr bool is_on_device = decltype(on_device(std::add_pointer_t<R>{}))::value;

[[noreturn]] inline void refuse_type(DType held, DType asked) {
  throw InvalidArgument("the view holds " + std::string(name(held)) + ", not " +
                        std::string(name(asked)));
}

}  // namespace detail

/// An untyped stretch of host or GPU memory.
struct Bytes {
  const void* data = nullptr;
  std::uint64_t size = 0;
  bool on_device = false;
  detail::ArrayState* array = nullptr;  ///< Set if it is the memory of an Array.
};

namespace detail {
/// Makes host memory fit for the host to read, or to write, whatever Arrays it belongs to. It does
/// nothing to an Array that a run is writing in host memory, since that run's bodies may ask.
void view_on_host(Bytes memory, bool writable);
}  // namespace detail

/// The memory of a vector, span, Buffer, DeviceSpan or the like.
template <class R>
Bytes bytes_of(const R& range) {
  return {std::data(range), std::size(range) * sizeof(detail::ElementOf<const R>),
          detail::is_on_device<R>};
}

/// Elements whose type is known at run time. Use it as View or MutableView; a vector, span, Array,
/// Buffer or DeviceSpan of any Element converts to one.
template <class Void>
struct BasicView {
  Void* data = nullptr;
  std::uint64_t size = 0;  ///< In elements.
  DType dtype = DType::u8;
  bool on_device = false;
  detail::ArrayState* array = nullptr;  ///< Set if it is of an Array, where `data` may be stale.

  BasicView() = default;
  BasicView(Void* first, std::uint64_t count, DType type, bool in_gpu_memory = false)
      : data(first), size(count), dtype(type), on_device(in_gpu_memory) {}

  template <class R>
    requires Element<detail::ElementOf<R>> && std::is_convertible_v<detail::ElementOf<R>*, Void*>
  BasicView(R&& range)  // NOLINT(*-explicit-*, *-forwarding-reference-overload)
      : BasicView(std::data(range), std::size(range), dtype_of<detail::ElementOf<R>>(),
                  detail::is_on_device<R>) {}

  template <class Other>
    requires std::is_convertible_v<Other*, Void*>
  BasicView(BasicView<Other> view)  // NOLINT(*-explicit-*)
      : data(view.data),
        size(view.size),
        dtype(view.dtype),
        on_device(view.on_device),
        array(view.array) {}

  [[nodiscard]] Bytes bytes() const { return {data, size * size_of(dtype), on_device, array}; }

  /// The first element, in host or GPU memory. Throws InvalidArgument unless it is a T.
  template <Element T>
  [[nodiscard]] auto* data_as() const {
    if (dtype != dtype_of<T>()) detail::refuse_type(dtype, dtype_of<T>());
    return static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(data);
  }

  /// The elements as a span. Throws InvalidArgument unless they are Ts in host memory.
  /// For an Array it is host(), or edit() if the view is mutable.
  template <Element T>
  [[nodiscard]] auto as() const {
    if (on_device) throw InvalidArgument("the view is of GPU memory, which the host cannot read");
    detail::view_on_host(bytes(), !std::is_const_v<Void>);
    return std::span(data_as<T>(), size);
  }
};

using View = BasicView<const void>;
using MutableView = BasicView<void>;

template <class Void>
Bytes bytes_of(const BasicView<Void>& view) {
  return view.bytes();
}

}  // namespace yoke

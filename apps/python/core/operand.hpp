// Python's arrays as Views, and results as numpy arrays.
#pragma once

#include <nanobind/ndarray.h>

#include <string>
#include <vector>

#include "python/core/call.hpp"
#include "python/core/numpy.hpp"
#include "yoke/array.hpp"
#include "yoke/strided.hpp"

namespace yoke::python {

/// Keeps the elements of a contiguous numpy array, a Cached or a Foreign where they are.
/// Elements of a type that yoke lacks are unsigned integers of their size, or two if complex.
class Elements {
 public:
  explicit Elements(nb::handle object);

  [[nodiscard]] View view() const { return view_; }
  /// The Python side has checked that it may be written.
  [[nodiscard]] MutableView target() const;

 private:
  nb::ndarray<nb::ro> hold_;
  View view_;
};

/// Another library's array in GPU memory.
struct Foreign {
  explicit Foreign(nb::ndarray<nb::ro> given);

  [[nodiscard]] bool has_numbers() const;

  nb::ndarray<nb::ro> array;
  std::vector<Stride> axes;  ///< Its own, or those of a transpose or a broadcast.
};

/// The memory of a yoke.Array.
struct Cached {
  Cached(Runtime& runtime, std::uint64_t count, const std::string& type);

  DType dtype;
  std::uint64_t size;
  Array<std::byte> bytes;
};

/// One that has elements of that size and kind. Raises TypeError if there is none.
DType dtype_with(std::size_t bytes, bool is_real, bool has_sign);
DType dtype_for(nb::dlpack::dtype type);

/// For elements that the Python side has checked may be written.
MutableView writable(const View& view);

/// A module's attribute, which is looked up unless it is `known`. It lasts as long as the process.
nb::handle imported(nb::handle& known, const char* module, const char* name);
/// Whether it is a plain list or tuple of that size.
bool is_list(nb::handle given, std::size_t size);

/// A numpy array with one axis, and a copy of the elements.
nb::object to_numpy(View elements);

}  // namespace yoke::python

// The one place that calls numpy's C interface.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <span>
#include <vector>

#include "yoke/view.hpp"

namespace yoke::python {

namespace nb = nanobind;

using Shape = std::vector<std::uint64_t>;

/// Before any of the rest.
void import_numpy();

/// Whether it is a numpy array, and of no subclass.
bool is_numpy(nb::handle object);

/// It points into the array.
struct NumpyFacts {
  /// Raises TypeError unless it is a numpy array.
  explicit NumpyFacts(nb::handle array);

  void* first;
  std::span<const std::intptr_t> lengths;
  std::span<const std::intptr_t> steps;
  char kind;  ///< As numpy.dtype.kind.
  std::size_t element_bytes;
  bool has_numbers;  ///< Bools, integers, or floats of up to 64 bits.
  bool is_swapped;
  bool is_fortran;  ///< It is packed in Fortran's order, and not in C's.
};

struct NewArray {
  nb::object array;
  MutableView elements;
};

nb::handle numpy_dtype(DType dtype);
/// Its elements have yet to be set.
NewArray numpy_empty(std::span<const std::uint64_t> shape, DType dtype);
NewArray numpy_zeros(std::span<const std::uint64_t> shape, DType dtype);
/// An empty array with the dtype of another.
nb::object numpy_like(nb::handle array, std::span<const std::uint64_t> shape, bool is_fortran);
/// A copy that has another dtype, which may be anything that numpy makes one of.
nb::object numpy_cast(nb::handle array, nb::handle dtype);
/// Whether numpy takes what is `given` for that type.
bool names_dtype(nb::handle given, DType dtype);

}  // namespace yoke::python

#include "python/core/numpy.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <string>

namespace yoke::python {
namespace {

PyArrayObject* as_array(nb::handle object) {
  if (!PyArray_Check(object.ptr())) throw nb::type_error("a numpy array is needed");
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

/// numpy's functions take over a reference to a dtype.
PyArray_Descr* given_away(nb::handle dtype) {
  return reinterpret_cast<PyArray_Descr*>(dtype.inc_ref().ptr());
}

nb::object owned(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

nb::object dtype_from(nb::handle given) {
  PyArray_Descr* dtype = nullptr;
  PyArray_DescrConverter(given.ptr(), &dtype);
  return owned(reinterpret_cast<PyObject*>(dtype));
}

nb::object allocated(std::span<const std::uint64_t> shape, nb::handle dtype, bool is_clear,
                     bool is_fortran) {
  std::array<npy_intp, NPY_MAXDIMS> lengths;  // NOLINT(*-member-init)
  if (shape.size() > lengths.size())
    throw nb::value_error("the result has too many axes for numpy");
  // numpy then refuses a length that is too large as that, and not as negative.
  std::ranges::transform(shape, lengths.begin(), [](std::uint64_t length) {
    return static_cast<npy_intp>(std::min<std::uint64_t>(length, NPY_MAX_INTP));
  });
  return owned((is_clear ? PyArray_Zeros : PyArray_Empty)(
      static_cast<int>(shape.size()), lengths.data(), given_away(dtype), is_fortran ? 1 : 0));
}

NewArray with_view(nb::object array, DType dtype) {
  PyArrayObject* const own = as_array(array);
  const MutableView elements(PyArray_DATA(own), PyArray_SIZE(own), dtype);
  return {std::move(array), elements};
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
}

bool is_numpy(nb::handle object) { return PyArray_CheckExact(object.ptr()); }

NumpyFacts::NumpyFacts(nb::handle array) {
  PyArrayObject* const own = as_array(array);
  first = PyArray_DATA(own);
  lengths = {PyArray_DIMS(own), static_cast<std::size_t>(PyArray_NDIM(own))};
  steps = {PyArray_STRIDES(own), lengths.size()};
  kind = PyArray_DESCR(own)->kind;
  element_bytes = PyArray_ITEMSIZE(own);
  has_numbers = PyArray_TYPE(own) <= NPY_DOUBLE || PyArray_TYPE(own) == NPY_HALF;
  is_swapped = PyArray_ISBYTESWAPPED(own);
  is_fortran = PyArray_ISFORTRAN(own);
}

nb::handle numpy_dtype(DType dtype) {
  static std::array<nb::handle, all_dtypes.size()> known;
  nb::handle& own = known.at(static_cast<std::size_t>(dtype));
  if (own.is_valid()) return own;
  const std::string code = name(dtype).front() + std::to_string(size_of(dtype));
  return own = dtype_from(nb::str(code.c_str())).release();
}

NewArray numpy_empty(std::span<const std::uint64_t> shape, DType dtype) {
  return with_view(allocated(shape, numpy_dtype(dtype), false, false), dtype);
}

NewArray numpy_zeros(std::span<const std::uint64_t> shape, DType dtype) {
  return with_view(allocated(shape, numpy_dtype(dtype), true, false), dtype);
}

nb::object numpy_like(nb::handle array, std::span<const std::uint64_t> shape, bool is_fortran) {
  return allocated(shape, reinterpret_cast<PyObject*>(PyArray_DESCR(as_array(array))), false,
                   is_fortran);
}

nb::object numpy_cast(nb::handle array, nb::handle dtype) {
  return owned(PyArray_FromArray(as_array(array), given_away(dtype_from(dtype)),
                                 NPY_ARRAY_FORCECAST | NPY_ARRAY_ENSURECOPY));
}

bool names_dtype(nb::handle given, DType dtype) { return dtype_from(given).is(numpy_dtype(dtype)); }

}  // namespace yoke::python

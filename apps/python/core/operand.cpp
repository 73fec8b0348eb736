#include "python/core/operand.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

namespace yoke::python {
namespace {

using Code = nb::dlpack::dtype_code;

bool is_contiguous(const Foreign& foreign) {
  auto step = static_cast<std::int64_t>(foreign.array.itemsize());
  if (foreign.array.size() == 0) return true;
  for (std::size_t index = foreign.axes.size(); index-- != 0;) {
    const Stride& axis = foreign.axes[index];
    if (axis.length != 1 && axis.step != step) return false;
    step *= static_cast<std::int64_t>(axis.length);
  }
  return true;
}

/// As numpy spells it; or else 'bf16' or ''.
std::string type_code(nb::dlpack::dtype type) {
  const std::string size = std::to_string(type.bits / 8);
  // clang-format off
  switch (static_cast<Code>(type.code)) {
    case Code::Bool:    return "?";
    case Code::Int:     return "i" + size;
    case Code::UInt:    return "u" + size;
    case Code::Float:   return "f" + size;
    case Code::Complex: return "c" + size;
    case Code::Bfloat:  return "bf16";
    default:            return "";
  }
  // clang-format on
}

}  // namespace

Foreign::Foreign(nb::ndarray<nb::ro> given) : array(std::move(given)) {
  const auto element = static_cast<std::int64_t>(array.itemsize());
  axes.reserve(array.ndim());
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    axes.push_back({array.shape(axis), array.stride(axis) * element});
  }
}

bool Foreign::has_numbers() const {
  const auto code = static_cast<Code>(array.dtype().code);
  return code == Code::Bool || code == Code::Int || code == Code::UInt || code == Code::Float ||
         code == Code::Bfloat;
}

Cached::Cached(Runtime& runtime, std::uint64_t count, const std::string& type)
    : dtype(chosen("dtype", all_dtypes, type)),
      size(count),
      bytes(runtime, {count, size_of(dtype)}) {}

DType dtype_with(std::size_t bytes, bool is_real, bool has_sign) {
  for (const DType dtype : all_dtypes) {
    if (size_of(dtype) == bytes && is_float(dtype) == is_real && is_signed(dtype) == has_sign)
      return dtype;
  }
  throw nb::type_error("elements of this dtype are not supported");
}

DType dtype_for(nb::dlpack::dtype type) {
  const auto code = static_cast<Code>(type.code);
  const bool is_real = code == Code::Float && type.bits >= 32;
  return dtype_with(type.lanes == 1 ? type.bits / 8 : 0, is_real, is_real || code == Code::Int);
}

Elements::Elements(nb::handle object) {
  if (nb::isinstance<Cached>(object)) {
    const auto& cached = nb::cast<const Cached&>(object);
    view_ = {cached.bytes.bytes().data, cached.size, cached.dtype};
    view_.array = cached.bytes.bytes().array;
    return;
  }
  const bool is_foreign = nb::isinstance<Foreign>(object);
  hold_ = is_foreign ? nb::cast<const Foreign&>(object).array
                     : nb::cast<nb::ndarray<nb::ro>>(object, false);
  if (!is_contiguous(is_foreign ? nb::cast<const Foreign&>(object) : Foreign(hold_)))
    throw InvalidArgument("the array must be contiguous");
  nb::dlpack::dtype type = hold_.dtype();
  const unsigned parts = static_cast<Code>(type.code) == Code::Complex ? 2 : 1;
  type.bits = static_cast<std::uint8_t>(type.bits / parts);
  view_ = {hold_.data(), hold_.size() * parts, dtype_for(type), is_foreign};
}

MutableView Elements::target() const { return writable(view_); }

MutableView writable(const View& view) {
  MutableView target(const_cast<void*>(view.data), view.size, view.dtype,  // NOLINT(*-const-cast)
                     view.on_device);
  target.array = view.array;
  return target;
}

nb::handle imported(nb::handle& known, const char* module, const char* name) {
  if (!known.is_valid()) known = nb::getattr(nb::module_::import_(module), name).release();
  return known;
}

bool is_list(nb::handle given, std::size_t size) {
  return (PyTuple_CheckExact(given.ptr()) || PyList_CheckExact(given.ptr())) &&
         nb::len(given) == size;
}

nb::object to_numpy(View elements) {
  const NewArray copy = numpy_empty({&elements.size, 1}, elements.dtype);
  if (elements.array != nullptr)
    without_gil(false,
                [&](const std::stop_token&) { detail::view_on_host(elements.bytes(), false); });
  if (elements.size != 0) std::memcpy(copy.elements.data, elements.data, elements.bytes().size);
  return copy.array;
}

void bind_operands(nb::module_& module) {
  nb::class_<Cached>(module, "Cached")
      .def(nb::init<Runtime&, std::uint64_t, const std::string&>())
      .def("cells",
           [](Cached& cached) {
             void* const data =
                 const_cast<void*>(cached.bytes.bytes().data);  // NOLINT(*-const-cast)
             return nb::ndarray<nb::numpy, std::uint8_t>(data, {cached.bytes.size()},
                                                         nb::find(cached));
           })
      .def("fetch", [](Cached& cached, std::uint64_t begin, std::uint64_t end, bool to_edit) {
        without_gil(may_take_long(0), [&](const std::stop_token&) {
          to_edit ? static_cast<void>(cached.bytes.edit({begin, end}))
                  : static_cast<void>(cached.bytes.host({begin, end}));
        });
      });

  nb::class_<Foreign>(module, "Foreign")
      .def(nb::init<nb::ndarray<nb::ro>>())
      .def_prop_ro("shape",
                   [](const Foreign& foreign) {
                     nb::list lengths;
                     for (const Stride& axis : foreign.axes) lengths.append(axis.length);
                     return nb::tuple(lengths);
                   })
      .def_prop_ro("strides",
                   [](const Foreign& foreign) {
                     nb::list steps;
                     for (const Stride& axis : foreign.axes) steps.append(axis.step);
                     return nb::tuple(steps);
                   })
      .def_prop_ro("dtype", [](const Foreign& foreign) { return type_code(foreign.array.dtype()); })
      .def_prop_ro("is_on_gpu",
                   [](const Foreign& foreign) {
                     return foreign.array.device_type() == nb::device::cuda::value;
                   })
      .def_prop_ro("device", [](const Foreign& foreign) { return foreign.array.device_id(); })
      .def_prop_ro("contiguous", &is_contiguous)
      .def("with_axes", [](Foreign foreign, const std::vector<std::uint64_t>& lengths,
                           const std::vector<std::int64_t>& steps) {
        foreign.axes.clear();
        for (const std::uint64_t length : lengths) {
          foreign.axes.push_back({length, steps.at(foreign.axes.size())});
        }
        return foreign;
      });
}

}  // namespace yoke::python

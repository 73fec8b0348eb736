#include "python/core/operand.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "yoke/array.hpp"

namespace yoke::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// The memory of a yoke.Array.
struct Cached {
  Cached(Runtime& runtime, std::uint64_t count, const std::string& type)
      : dtype(chosen("dtype", all_dtypes, type)),
        size(count),
        bytes(runtime, {count, size_of(dtype)}) {}

  DType dtype;
  std::uint64_t size;
  Array<std::byte> bytes;
};

/// Another library's array in GPU memory.
struct Foreign {
  nb::ndarray<nb::ro> array;
};

DType dtype_for(nb::dlpack::dtype type) {
  const auto code = static_cast<Code>(type.code);
  const bool is_real = code == Code::Float && type.bits >= 32;
  for (const DType dtype : all_dtypes) {
    if (8 * size_of(dtype) == type.bits && type.lanes == 1 && is_float(dtype) == is_real &&
        is_signed(dtype) == (is_real || code == Code::Int)) {
      return dtype;
    }
  }
  throw nb::type_error("elements of this dtype are not supported");
}

bool is_contiguous(const nb::ndarray<nb::ro>& array) {
  std::int64_t step = 1;
  for (std::size_t axis = array.ndim(); axis-- != 0 && array.size() != 0;) {
    if (array.shape(axis) != 1 && array.stride(axis) != step) return false;
    step *= static_cast<std::int64_t>(array.shape(axis));
  }
  return true;
}

/// As numpy spells it; '' if it has no such type.
std::string type_code(nb::dlpack::dtype type) {
  const std::string size = std::to_string(type.bits / 8);
  // clang-format off
  switch (static_cast<Code>(type.code)) {
    case Code::Bool:    return "?";
    case Code::Int:     return "i" + size;
    case Code::UInt:    return "u" + size;
    case Code::Float:   return "f" + size;
    case Code::Complex: return "c" + size;
    default:            return "";
  }
  // clang-format on
}

}  // namespace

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
  if (!is_contiguous(hold_)) throw InvalidArgument("the array must be contiguous");
  nb::dlpack::dtype type = hold_.dtype();
  const unsigned parts = static_cast<Code>(type.code) == Code::Complex ? 2 : 1;
  type.bits = static_cast<std::uint8_t>(type.bits / parts);
  view_ = {hold_.data(), hold_.size() * parts, dtype_for(type), is_foreign};
}

MutableView Elements::target() const {
  MutableView target(const_cast<void*>(view_.data), view_.size, view_.dtype,
                     view_.on_device);  // NOLINT(*-const-cast)
  target.array = view_.array;
  return target;
}

std::optional<View> view_of(const std::optional<Elements>& operand) {
  return operand ? std::optional(operand->view()) : std::nullopt;
}

std::optional<Elements> maybe_operand(nb::handle object) {
  return object.is_none() ? std::nullopt : std::optional(Elements(object));
}

nb::object to_numpy(View elements) {
  const std::string code = name(elements.dtype).front() + std::to_string(size_of(elements.dtype));
  nb::object array = nb::module_::import_("numpy").attr("empty")(elements.size, code);
  if (elements.array != nullptr)
    without_gil(false,
                [&](const std::stop_token&) { detail::view_on_host(elements.bytes(), false); });
  if (elements.size != 0)
    std::memcpy(Elements(array).target().data, elements.data, elements.bytes().size);
  return array;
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
                     const std::int64_t* const lengths = foreign.array.shape_ptr();
                     return std::vector(lengths, lengths + foreign.array.ndim());
                   })
      .def_prop_ro("dtype", [](const Foreign& foreign) { return type_code(foreign.array.dtype()); })
      .def_prop_ro("contiguous",
                   [](const Foreign& foreign) { return is_contiguous(foreign.array); });
}

}  // namespace yoke::python

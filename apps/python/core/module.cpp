// yoke._core, which the package's Python files wrap. _core.pyi lists what it has.
#include <nanobind/stl/string_view.h>

#include "python/core/kernel.hpp"
#include "python/core/numpy.hpp"
#include "yoke/config.hpp"
#include "yoke/reduce.hpp"

namespace yoke::python {
namespace {

/// That of the body's own error, which a chain nests in one that says where it was; or else ''.
// NOLINTNEXTLINE(misc-no-recursion)
std::string type_raised(const std::exception& error) {
  if (const auto* const own = dynamic_cast<const BodyError*>(&error)) return own->type;
  try {
    std::rethrow_if_nested(error);
  } catch (const std::exception& cause) {
    return type_raised(cause);
  }
  return {};
}

// nanobind makes a RuntimeError of any other.
void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const detail::SumOverflow& error) {
    PyErr_SetString(PyExc_OverflowError, error.what());
  } catch (const InvalidArgument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const Cancelled& error) {
    PyErr_SetString(PyExc_TimeoutError, error.what());
  } catch (const Error& error) {
    const std::string type = type_raised(error);
    if (type.empty()) throw;
    PyErr_SetString(nb::module_::import_("builtins").attr(type.c_str()).ptr(), error.what());
  }
}

}  // namespace
}  // namespace yoke::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace yoke::python;
  // A default runtime lasts as long as the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  import_numpy();
  module.attr("version") = yoke::version;
  bind_observers(module);
  bind_calls(module);
  bind_operands(module);
  bind_operations(module);
  bind_counts(module);
  bind_products(module);
  bind_usual_counts(module);
  bind_usual_operations(module);
  bind_loops(module);
  bind_plugins(module);
}

// yoke._core, which the package's Python files wrap. _core.pyi lists what it has.
#include <nanobind/stl/string_view.h>

#include "python/core/call.hpp"
#include "yoke/config.hpp"

namespace yoke::python {
namespace {

// nanobind makes a RuntimeError of any other.
void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InvalidArgument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const Cancelled& error) {
    PyErr_SetString(PyExc_TimeoutError, error.what());
  }
}

}  // namespace
}  // namespace yoke::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace yoke::python;
  // A default runtime lasts as long as the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = yoke::version;
  bind_observers(module);
  bind_calls(module);
  bind_operands(module);
  bind_operations(module);
  bind_plugins(module);
}

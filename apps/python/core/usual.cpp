#include "python/core/usual.hpp"

#include <nanobind/stl/shared_ptr.h>

#include <algorithm>

namespace yoke::python {

std::optional<Source> UsualCall::take(nb::handle array) {
  if (is_numpy(array)) {
    if (!NumpyFacts(array).has_numbers) return std::nullopt;
    return Source(array);
  }
  static nb::handle known;
  const nb::object borrowed = imported(known, "yoke._operand", "plain_on_gpu")(array);
  if (borrowed.is_none() || !nb::cast<const Foreign&>(borrowed).has_numbers()) return std::nullopt;
  if (!device_) device_ = nb::cast<const Foreign&>(borrowed).array.device_id();
  return Source(held_.emplace_back(borrowed));
}

Call* UsualCall::begin(const nb::kwargs& options) {
  const int device = device_.value_or(0);
  if (options.empty()) {
    static nb::handle known;
    const nb::object runtime = imported(known, "yoke._call", "default_runtime")(device);
    return &plain_.emplace(nb::cast<std::shared_ptr<Runtime>>(runtime));
  }
  static nb::handle known;
  const nb::object& call =
      held_.emplace_back(imported(known, "yoke._call", "begin_usual")(options, device));
  return call.is_none() ? nullptr : nb::inst_ptr<Call>(call);
}

bool is_int(nb::handle given, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  return PyLong_CheckExact(given.ptr()) && nb::try_cast(given, value) && least <= value &&
         value <= most;
}

std::optional<Axes> plain_axes(nb::handle given, std::size_t count) {
  const auto all = static_cast<std::int64_t>(count);
  Axes axes;
  for (const nb::handle axis :
       PyTuple_CheckExact(given.ptr()) ? nb::borrow<nb::tuple>(given) : nb::make_tuple(given)) {
    if (!is_int(axis, -all, all - 1)) return std::nullopt;
    axes.push_back((nb::cast<std::int64_t>(axis) + all) % all);
    if (std::ranges::count(axes, axes.back()) > 1) return std::nullopt;
  }
  return axes;
}

}  // namespace yoke::python

// The usual calls, whose arguments need no conversion: plain arrays of numbers, ints and floats.
// Each has the signature of its namesake in the package, which tries it first. It returns None for
// any other call, so what to accept and what to say of the rest is left to Python.
#pragma once

#include <optional>

#include "python/core/source.hpp"

namespace yoke::python {

/// The arrays and the options of one.
class UsualCall {
 public:
  /// Nothing, unless it is a plain array of numbers.
  std::optional<Source> take(nb::handle array);
  /// Null if a keyword is not among the options.
  Call* begin(const nb::kwargs& options);

 private:
  std::optional<int> device_;
  std::vector<nb::object> held_;
  std::optional<Call> plain_;
};

bool is_int(nb::handle given, std::int64_t least, std::int64_t most);
/// An int or a tuple of them, each of which names another of the `count` axes.
std::optional<Axes> plain_axes(nb::handle given, std::size_t count);

inline auto none_by_default(const char* name) { return nb::arg(name) = nb::none(); }

template <class Function, class... Arguments>
void define_usual(nb::module_& module, const char* name, Function function,
                  const Arguments&... arguments) {
  module.def(name, function, arguments..., nb::arg("options"));
  module.def(name, [](const nb::args& /*others*/, const nb::kwargs& /*keywords*/) {});
}

}  // namespace yoke::python

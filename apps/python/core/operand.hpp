// Python's arrays as Views, and results as numpy arrays.
#pragma once

#include <nanobind/ndarray.h>

#include <optional>
#include <span>

#include "python/core/call.hpp"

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

/// Nothing for None.
std::optional<View> view_of(const std::optional<Elements>& operand);
std::optional<Elements> maybe_operand(nb::handle object);

/// A numpy array with one axis, and a copy of the elements.
nb::object to_numpy(View elements);

}  // namespace yoke::python

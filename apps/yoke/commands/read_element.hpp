#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "yoke/plugin.hpp"
#include "yoke/scalar.hpp"

namespace yoke::cli {

/// An option's value, which an element of `dtype` must be able to hold.
inline Scalar read_element(const plugin::Arguments& arguments, const std::string& option,
                           DType dtype) {
  const std::string& text = arguments.text(option);
  const std::optional<Scalar> value = Scalar::parse(text);
  if (!value) throw InvalidArgument(option + " takes a number, not '" + text + "'");
  std::uint64_t element = 0;
  if (!value->store(dtype, &element)) {
    throw InvalidArgument(std::string(name(dtype)) + " data cannot hold " + option + " " + text);
  }
  return *value;
}

}  // namespace yoke::cli

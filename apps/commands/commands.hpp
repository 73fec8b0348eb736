// The built-in commands. Each has a file of its own, a line here, and a place in the list.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yoke/plugin.hpp"
#include "yoke/scalar.hpp"

namespace yoke::cli {

plugin::Command hist_command();
plugin::Command pad_command();
plugin::Command unpad_command();
plugin::Command compact_command();
plugin::Command reduce_command();
plugin::Command vote_command();
plugin::Command matmul_command();

inline std::vector<plugin::Command> built_in_commands() {
  return {hist_command(),   pad_command(),  unpad_command(), compact_command(),
          reduce_command(), vote_command(), matmul_command()};
}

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

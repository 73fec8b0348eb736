// Between values and the words that a person types or reads.
#pragma once

#include <string>
#include <vector>

#include "yoke/plugin.hpp"

namespace yoke::cli {

using Words = std::vector<std::string>;

Words split(const std::string& list, char separator);

/// The values of an option that takes a list with commas, each as the one value of `option`, so
/// that it is read and refused as any other is.
std::vector<plugin::Arguments> list_items(const plugin::Arguments& arguments,
                                          const std::string& option);

using plugin::names_of;

/// The one of `values` that has this name.
template <class Values>
auto named(const Values& values, const std::string& text) {
  for (const auto value : values) {
    if (name(value) == text) return value;
  }
  throw InvalidArgument("unknown name '" + text + "'");
}

}  // namespace yoke::cli

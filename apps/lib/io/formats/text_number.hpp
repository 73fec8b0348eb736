// Reads one cell of text as a number.
#pragma once

#include <optional>
#include <string_view>

#include "yoke/scalar.hpp"

namespace yoke::io {

struct Number {
  Scalar value;
  bool whole = false;    ///< Written with no decimal mark and no exponent.
  bool grouped = false;  ///< The mark that is not the decimal one divides its thousands.
};

/// `decimal` is '.' or ','.
std::optional<Number> parse_number(std::string_view cell, char decimal);

inline char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// With either decimal mark.
inline bool is_number(std::string_view cell) {
  return parse_number(cell, '.') || parse_number(cell, ',');
}

}  // namespace yoke::io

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

/// Whether a cell is empty, or a word such as NA.
bool is_missing(std::string_view cell);

inline bool is_value(std::string_view cell) { return is_number(cell) || is_missing(cell); }

}  // namespace yoke::io

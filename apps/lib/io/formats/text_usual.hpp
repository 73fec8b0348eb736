// A short cut through parse_number, for the spellings that nearly every cell has.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "io/formats/text_values.hpp"

namespace yoke::io {

/// Adds the digits from `at` on to `value`, which may wrap, and gives where they end.
inline const char* add_digits(const char* at, const char* end, std::uint64_t& value) {
  for (; at != end && *at >= '0' && *at <= '9'; ++at) value = 10 * value + (*at - '0');
  return at;
}

/// Of a float with no sign, whose first digits end at `mark`. It is negative if that is no float.
inline double parse_long_float(std::string_view text, std::size_t mark, char decimal) {
  std::array<char, 32> respelled;
  if (decimal == ',') {
    const bool is_fraction = text[mark] == ',' && mark + 1 < text.size() && text[mark + 1] >= '0' &&
                             text[mark + 1] <= '9';
    if (!is_fraction || text.size() > respelled.size()) return -1;
    text.copy(respelled.data(), text.size());
    respelled[mark] = '.';
    text = {respelled.data(), text.size()};
  }
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  return error == std::errc{} && end == text.end() ? real : -1;
}

/// Reads a number such as 12 or -1.5e3, below 2^53 in size. Any other cell gives a missing value,
/// and so does a whole number with a leading zero or over 15 digits, or -0.
[[gnu::always_inline]] inline CellValue parse_usual(std::string_view text, char decimal) {
  constexpr std::ptrdiff_t exact_digits = 15;
  static constexpr std::array<double, exact_digits> powers{
      1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (text.empty()) return {};
  // Signs come in no order that a processor could predict, so nothing branches on them.
  const auto minus = static_cast<std::uint64_t>(text[0] == '-');
  const char* const start = text.data() + minus;
  const char* const end = text.data() + text.size();
  std::uint64_t digits = 0;
  const char* const mark = add_digits(start, end, digits);
  if (mark == start) return {};
  if (mark == end) {
    if (end - start > exact_digits || (*start == '0' && text.size() > 1)) return {};
    return {CellValue::Kind::whole, (digits ^ (0 - minus)) + minus};
  }
  // A double holds the digits and their power of ten exactly, so the quotient is rounded correctly.
  const bool is_short = *mark == decimal && mark + 1 != end && end - start <= exact_digits + 1 &&
                        add_digits(mark + 1, end, digits) == end;
  const double size =
      is_short ? static_cast<double>(static_cast<std::int64_t>(digits)) / powers[end - mark - 1]
               : parse_long_float({start, end}, mark - start, decimal);
  if (size < 0 || size >= 0x1p53) return {};
  return {CellValue::Kind::real, std::bit_cast<std::uint64_t>(size) | minus << 63U};
}

}  // namespace yoke::io

#include "io/formats/text_number.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace yoke::io {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Moves the digits at the start of `text` to `plain`, and counts them.
std::size_t take_digits(std::string_view& text, std::string& plain) {
  const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  plain += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

/// Apostrophes and spaces, which within a cell can only divide thousands.
bool take_thousands_space(std::string_view& text) {
  constexpr std::array<std::string_view, 6> marks{
      "'", " ", "\xe2\x80\x99", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89"};
  return std::ranges::any_of(marks, [&](std::string_view mark) { return take(text, mark); });
}

std::optional<Number> parse_plain(std::string_view text) {
  const std::optional<Scalar> value = Scalar::parse(text);
  if (!value) return std::nullopt;
  const bool whole =
      std::ranges::all_of(text, [](char c) { return is_digit(c) || c == '-' || c == '+'; });
  return Number{*value, whole};
}

/// Respells a number with local marks as parse_plain wants it.
std::optional<Number> parse_local(std::string_view text, char decimal) {
  const char thousands = other_mark(decimal);
  std::string plain;
  if (take(text, "-") || take(text, "\xe2\x88\x92")) plain += '-';
  if (plain.empty() && take(text, "+")) plain += '+';

  const bool leading_zero = text.starts_with('0');
  const std::size_t lead = take_digits(text, plain);
  bool grouped = false;
  while (lead >= 1 && lead <= 3 && !leading_zero) {
    if (take(text, {&thousands, 1})) {
      grouped = true;
    } else if (!take_thousands_space(text)) {
      break;
    }
    if (take_digits(text, plain) != 3) return std::nullopt;
  }
  if (take(text, {&decimal, 1})) {
    plain += '.';
    // "1," is a number and a separator.
    if (take_digits(text, plain) == 0 && decimal == ',') return std::nullopt;
  }
  if (take(text, "D") || take(text, "d")) plain += 'e';  // Fortran's exponent.
  if (text.find('.') != std::string_view::npos) return std::nullopt;
  plain += text;

  std::optional<Number> number = parse_plain(plain);
  if (number) number->grouped = grouped;
  return number;
}

}  // namespace

std::optional<Number> parse_number(std::string_view cell, char decimal) {
  if (decimal == '.') {
    if (auto number = parse_plain(cell)) return number;
  }
  return parse_local(cell, decimal);
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 16> words{"",     "NA",   "N/A",  "n/a",  "na",  "<NA>",
                                                   "NULL", "null", "None", "none", "\\N", "-",
                                                   ".",    "?",    "#N/A", "#NV"};
  return std::ranges::find(words, cell) != words.end();
}

}  // namespace yoke::io

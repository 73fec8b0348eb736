// The project's one way from text to a number.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace yoke::detail {

/// None unless all of `text` is a number that a T can hold. The locale plays no part. An integer
/// may be given a `base`.
template <class T, class... Base>
std::optional<T> read_number(std::string_view text, Base... base) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace yoke::detail

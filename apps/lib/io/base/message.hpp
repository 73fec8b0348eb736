// Words the refusal of a file. InputFile puts the path in front.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "yoke/error.hpp"

namespace yoke::io {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<const Args&...> format, const Args&... args) {
  throw InvalidArgument(fmt::format(format, args...));
}

/// Only the letters of ASCII change.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// Text from a file, in quotes, cut short, and with nothing that a terminal would act on.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown = "\"";
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    shown += byte < ' ' || byte > '~' ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace yoke::io

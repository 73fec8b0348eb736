#include "yoke/detail/text.hpp"

#include <spdlog/fmt/fmt.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace yoke::detail {
namespace {

constexpr std::int32_t not_utf8 = -1;

/// Includes the separators at which some readers split lines, the codes that reverse the rest of a
/// line, and the two that XML bans.
bool is_control(std::int32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

/// `stand_in(code, first_byte)` replaces each control character, and each byte that is not UTF-8.
template <class StandIn>
std::string replace_controls(std::string_view text, StandIn stand_in) {
  std::string result;
  while (true) {
    // Nearly all text is printable ASCII, which needs no decoding.
    const auto plain = static_cast<std::size_t>(
        std::ranges::find_if(text, [](char byte) { return byte < ' ' || byte > '~'; }) -
        text.begin());
    result += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return result;

    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    std::int32_t code = not_utf8;
    const auto length = static_cast<std::size_t>(
        std::max<std::ptrdiff_t>(1, utf8proc_iterate(bytes, std::ssize(text), &code)));
    result += is_control(code) ? stand_in(code, *bytes) : text.substr(0, length);
    text.remove_prefix(length);
  }
}

}  // namespace

std::string one_line(std::string_view text) {
  return replace_controls(
      text, [](std::int32_t code, std::uint8_t) { return code == not_utf8 ? "\uFFFD" : " "; });
}

std::string printable(std::string_view text, std::string_view kept) {
  return replace_controls(text, [&](std::int32_t code, std::uint8_t byte) {
    if (code >= 0x7F) return fmt::format("\\u{:04x}", code);
    const auto letter = static_cast<char>(byte);
    if (kept.find(letter) != std::string_view::npos) return std::string(1, letter);
    return fmt::format("\\x{:02x}", byte);
  });
}

}  // namespace yoke::detail

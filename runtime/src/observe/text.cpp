#include "yoke/detail/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace yoke::detail {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::string_view bytes;
};

/// Removes the first character from `text`, which must not be empty.
Character take_character(std::string_view& text) {
  constexpr Character replacement{0xFFFD, "\xEF\xBF\xBD"};
  constexpr std::array<std::uint32_t, 5> least_code_of_length{0, 0, 0x80, 0x800, 0x10000};

  const std::string_view start = text;
  text.remove_prefix(1);
  const auto lead = static_cast<unsigned char>(start.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {lead, start.substr(0, 1)};
  if (length == 1 || length > 4 || length > start.size()) return replacement;

  std::uint32_t code = lead & (0x7FU >> length);
  for (const char next : start.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if (std::countl_one(byte) != 1) return replacement;
    code = (code << 6) | (byte & 0x3FU);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least_code_of_length.at(length) || surrogate || code > 0x10FFFF) return replacement;
  text.remove_prefix(length - 1);
  return {code, start.substr(0, length)};
}

/// Includes the separators at which some readers split lines, and the two codes that XML bans.
bool is_control(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029 ||
         code == 0xFFFE || code == 0xFFFF;
}

/// Printable ASCII, as nearly all text is. A stats dump passes some 10 kB of it through here.
bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

}  // namespace

std::string one_line(std::string_view text) {
  if (is_plain(text)) return std::string(text);
  std::string line;
  while (!text.empty()) {
    const Character character = take_character(text);
    line += is_control(character.code) ? " " : character.bytes;
  }
  return line;
}

}  // namespace yoke::detail

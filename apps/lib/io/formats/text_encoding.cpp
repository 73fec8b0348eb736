#include "io/formats/text_encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "io/base/descriptor.hpp"
#include "io/base/message.hpp"

namespace yoke::io {
namespace {

struct Encoding {
  std::string_view start;  ///< How a file begins; a '?' is any byte but 0.
  const char* name;
  std::size_t unit;
};

constexpr std::array<Encoding, 6> wide_encodings{{
    {{"\xff\xfe\0\0", 4}, "UTF-32LE", 4},
    {{"\0\0\xfe\xff", 4}, "UTF-32BE", 4},
    {"\xff\xfe", "UTF-16LE", 2},
    {"\xfe\xff", "UTF-16BE", 2},
    {{"?\0?\0", 4}, "UTF-16LE", 2},
    {{"\0?\0?", 4}, "UTF-16BE", 2},
}};

std::string to_utf8(std::string bytes, const Encoding& encoding) {
  std::string text(2 * bytes.size(), '\0');
  iconv_t converter = iconv_open("UTF-8", encoding.name);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    refuse("cannot decode {}: {}", encoding.name, errno_text());
  }
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size() - bytes.size() % encoding.unit;
  std::size_t room = text.size();
  // iconv's //IGNORE would drop a bad unit, and so join the digits on either side of it.
  while (iconv(converter, &from, &left, &to, &room) == static_cast<std::size_t>(-1)) {
    constexpr std::string_view replacement = "\xef\xbf\xbd";
    to = std::ranges::copy(replacement, to).out;
    room -= replacement.size();
    from += encoding.unit;
    left -= encoding.unit;
  }
  iconv_close(converter);
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string peek_text(const Source& source, std::uint64_t offset, std::uint64_t count) {
  const auto matches = [](char byte, char wanted) {
    return wanted == '?' ? byte != 0 : byte == wanted;
  };
  const std::string start = source.peek(0, 4);
  for (const Encoding& encoding : wide_encodings) {
    if (std::ranges::equal(start.substr(0, encoding.start.size()), encoding.start, matches)) {
      return to_utf8(source.peek(offset, count), encoding);
    }
  }
  return source.peek(offset, count);
}

}  // namespace yoke::io

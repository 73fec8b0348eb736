#include "io/formats/text_encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "io/base/message.hpp"

namespace yoke::io {

std::string next_text(const Source& source, std::uint64_t& offset) {
  using Mark = std::pair<std::string_view, const char*>;
  constexpr std::array<Mark, 4> marks{{{{"\xff\xfe\0\0", 4}, "UTF-32LE"},
                                       {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
                                       {"\xff\xfe", "UTF-16LE"},
                                       {"\xfe\xff", "UTF-16BE"}}};
  const std::string start = source.peek(0, 4);
  const auto* const mark =
      std::ranges::find_if(marks, [&](const Mark& one) { return start.starts_with(one.first); });
  std::string bytes = source.peek(offset, std::uint64_t{1} << 16);
  offset += bytes.size();
  if (mark == marks.end() || bytes.empty()) return bytes;

  std::string text(2 * bytes.size(), '\0');
  iconv_t converter = iconv_open("UTF-8", mark->second);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    refuse("cannot decode {}: {}", mark->second, errno_text());
  }
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  // It stops before a character that is bad or cut in two, and the next block starts there.
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  offset -= left;
  if (left == bytes.size()) refuse("it is not valid {} at byte {}", mark->second, offset);
  text.resize(text.size() - room);
  return text;
}

}  // namespace yoke::io

#include "io/formats/text_encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "io/base/message.hpp"

namespace yoke::io {

void append_text(const Source& source, std::uint64_t& offset, std::size_t count,
                 std::string& text) {
  using Mark = std::pair<std::string_view, const char*>;
  constexpr std::array<Mark, 4> marks{{{{"\xff\xfe\0\0", 4}, "UTF-32LE"},
                                       {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
                                       {"\xff\xfe", "UTF-16LE"},
                                       {"\xfe\xff", "UTF-16BE"}}};
  const std::string start = source.peek(0, 4);
  const auto* const mark =
      std::ranges::find_if(marks, [&](const Mark& one) { return start.starts_with(one.first); });
  const std::size_t before = text.size();
  count = std::min(count, source.size() - offset);
  if (mark == marks.end() || count == 0) {
    text.resize(before + count);
    source.read(std::exchange(offset, offset + count), text.data() + before, count);
    return;
  }

  std::string bytes = source.peek(offset, count);
  text.resize(before + 2 * count);
  iconv_t converter = iconv_open("UTF-8", mark->second);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    refuse("cannot decode {}: {}", mark->second, errno_text());
  }
  char* from = bytes.data();
  char* to = text.data() + before;
  std::size_t left = count;
  std::size_t room = 2 * count;
  // It stops before a character that is bad or cut in two, and the next block starts there.
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  offset += count - left;
  if (left == count) refuse("it is not valid {} at byte {}", mark->second, offset);
  text.resize(text.size() - room);
}

}  // namespace yoke::io

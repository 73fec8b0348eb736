#include "io/formats/text_chunks.hpp"

#include <algorithm>
#include <utility>

#include "io/formats/text_encoding.hpp"

namespace yoke::io {
namespace {

/// Just after the last line end that lies at or past `from`, or 0. A final CR may be half a CRLF.
std::size_t after_last_line(std::string_view text, std::size_t from) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  for (std::size_t end = text.size(); end > from; --end) {
    if (text[end - 1] == '\n' || text[end - 1] == '\r') return end;
  }
  return 0;
}

/// It counts in bytes, a stretch at a time, so that the compiler can vectorize it.
std::uint64_t count_line_ends(const std::string& text) {
  constexpr std::size_t stretch = 240;
  const char* const bytes = text.c_str();
  std::uint64_t total = 0;
  for (std::size_t start = 0; start < text.size(); start += stretch) {
    const std::size_t end = std::min(start + stretch, text.size());
    std::uint8_t count = 0;
    for (std::size_t at = start; at < end; ++at) {
      const auto is = [&](std::size_t ahead, char c) -> std::uint8_t {
        return bytes[at + ahead] == c;
      };
      count = static_cast<std::uint8_t>(count + (is(0, '\n') | (is(0, '\r') & ~is(1, '\n'))));
    }
    total += count;
  }
  return total;
}

}  // namespace

TextChunks::TextChunks(Source source, std::size_t bytes)
    : source_(std::move(source)), bytes_(bytes) {}

void TextChunks::next(TextChunk& chunk) {
  std::string& text = chunk.text;
  const bool is_first = offset_ == 0;
  text = ahead_;
  std::size_t end = 0;
  while (end == 0 && has_more_) {
    const std::size_t searched = std::max<std::size_t>(text.size(), 1) - 1;
    append_text(source_, offset_, bytes_, text);
    end = after_last_line(text, searched);
    has_more_ = offset_ != source_.size() && (end != 0 || text.size() <= max_row_bytes + 4);
  }
  if (has_more_) {
    ahead_.assign(text, end);
    text.resize(end);
  }
  if (is_first && text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  chunk.lines_above = lines_;
  lines_ += count_line_ends(text);
}

}  // namespace yoke::io

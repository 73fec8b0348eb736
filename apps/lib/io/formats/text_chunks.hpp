// Reads a text file as UTF-8, in chunks of whole lines.
#pragma once

#include <cstdint>
#include <string>

#include "io/formats/source.hpp"

namespace yoke::io {

/// Ten million numbers fit in a row, and a binary file that is named as text stops early.
inline constexpr std::size_t max_row_bytes = std::size_t{1} << 28;

struct TextChunk {
  std::string text;
  std::uint64_t lines_above = 0;
};

class TextChunks {
 public:
  /// A chunk has about so many bytes of the file, or one line if that is longer.
  TextChunks(Source source, std::size_t bytes);

  /// The last chunk may be empty. A line past max_row_bytes comes cut short, and is the last.
  void next(TextChunk& chunk);
  [[nodiscard]] bool has_more() const { return has_more_; }

 private:
  Source source_;
  std::size_t bytes_;
  std::uint64_t offset_ = 0;
  std::uint64_t lines_ = 0;
  std::string ahead_;  ///< The start of the next line.
  bool has_more_ = true;
};

}  // namespace yoke::io

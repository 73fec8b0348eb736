#include "io/formats/text_grid.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <array>
#include <bit>
#include <cstring>

namespace yoke::io {
namespace {

constexpr std::size_t block_bytes = 64;
/// So many cells stay in a core's nearest cache, with their text, until they are parsed.
constexpr std::size_t enough_cells = 1024;

using Bytes = signed char __attribute__((vector_size(16)));
/// One for each byte of a block, from the lowest.
using Bits = std::uint64_t;

Bits high_bits(Bytes flags) {
#ifdef __SSE2__
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(flags)));
#else
  static_assert(std::endian::native == std::endian::little);
  // The product gathers the high bits of eight bytes in its highest byte.
  const auto gather = [](Bits eight) {
    return (eight & 0x8080808080808080U) * 0x0002040810204081U >> 56U;
  };
  const auto [low, high] = std::bit_cast<std::array<Bits, 2> >(flags);
  return gather(low) | gather(high) << 8U;
#endif
}

template <class Test>
Bits bits_where(const char* block, Test test) {
  Bits bits = 0;
  for (std::size_t at = 0; at < block_bytes; at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, block + at, sizeof bytes);
    bits |= high_bits(test(bytes)) << at;
  }
  return bits;
}

/// Follows the blocks of a text from the start of a line.
class BlockReader {
 public:
  struct Marks {
    Bits cell_ends, line_ends;
    bool is_plain;  ///< If not, the marks stop short of the first byte that is not.
  };

  explicit BlockReader(char separator)
      : separator_(static_cast<signed char>(separator)),
        also_(static_cast<signed char>(separator == ' ' ? '\t' : separator)) {}

  Marks next(const char* block) {
    Bits separators = bits_where(block, [&](Bytes c) { return (c == separator_) | (c == also_); });
    Bits line_ends = bits_where(block, [](Bytes c) { return c == '\n'; });
    Bits returns = 0;
    Bits quotes = 0;
    Bits odd = 0;
    if (quoted_ != 0 ||
        bits_where(block, [](Bytes c) { return (c == '\r') | (c == '"') | (c == '#'); }) != 0) {
      returns = bits_where(block, [](Bytes c) { return c == '\r'; });
      quotes = bits_where(block, [](Bytes c) { return c == '"'; });
      odd = bits_where(block, [](Bytes c) { return c == '#'; });
      line_ends |= returns;
      // Each bit becomes the parity of the quotes up to it.
      Bits quoted = quotes;
      for (unsigned shift = 1; shift < block_bytes; shift *= 2) quoted ^= quoted << shift;
      quoted ^= 0 - quoted_;
      const Bits may_open = (separators | line_ends | quotes) << 1U | after_break_ | after_quote_;
      odd |= quoted & (line_ends | (quotes & ~may_open));
      separators &= ~quoted;
      quoted_ = quoted >> 63U;
    }
    const Bits breaks = separators | line_ends;
    const Bits repeated = breaks << 1U | after_break_;
    line_ends &= returns | ~(returns << 1U | after_return_);
    after_break_ = breaks >> 63U;
    after_quote_ = quotes >> 63U;
    after_return_ = returns >> 63U;
    const Bits cell_ends = separator_ == ' ' ? breaks & ~repeated : separators | line_ends;
    const Bits plain = (odd - 1) & ~odd;
    return {cell_ends & plain, line_ends & plain, odd == 0};
  }

 private:
  signed char separator_, also_;
  /// Each is 1 or 0, for the last byte of the block before.
  Bits after_break_ = 1, after_quote_ = 0, after_return_ = 0, quoted_ = 0;
};

}  // namespace

/// False if the line is no row of the right width. `cells` have been found, in it or beyond.
inline bool PlainRows::add_row(std::size_t line_end, std::size_t cells) {
  const std::size_t end = starts_.size() * width_;
  if (cells < end || ends_[end - 1] > line_end || (cells > end && ends_[end] <= line_end))
    return false;
  if (!holds_something({text_.data() + starts_.back(), line_end - starts_.back()})) return false;
  starts_.push_back(static_cast<std::uint32_t>(after_line_end(text_, line_end)));
  return true;
}

std::size_t PlainRows::cut(std::string_view text, char separator, std::size_t width) {
  text_ = text;
  width_ = width;
  starts_.assign(1, 0);
  if (!is_separator(separator) || text.size() > max_row_bytes) return 0;
  BlockReader reader(separator);
  std::size_t cells = 0;
  for (std::size_t at = 0; at + block_bytes <= text.size() && size() * width < enough_cells;
       at += block_bytes) {
    auto [cell_ends, line_ends, is_plain] = reader.next(text.data() + at);
    if (ends_.size() < cells + block_bytes) ends_.resize(2 * cells + block_bytes);
    for (; cell_ends != 0; cell_ends &= cell_ends - 1)
      ends_[cells++] = static_cast<std::uint32_t>(at + std::countr_zero(cell_ends));
    for (; line_ends != 0; line_ends &= line_ends - 1) {
      if (!add_row(at + std::countr_zero(line_ends), cells)) return starts_.back();
    }
    if (!is_plain) break;
  }
  return starts_.back();
}

}  // namespace yoke::io

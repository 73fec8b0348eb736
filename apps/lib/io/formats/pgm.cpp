// Netpbm grey maps (P2 and P5), and their colour twins (P3 and P6).
#include <algorithm>
#include <cstring>
#include <limits>

#include "io/base/message.hpp"
#include "io/formats/payload.hpp"

namespace yoke::io {
namespace {

/// Reads decimal numbers that white space and comments divide.
class PgmScanner {
 public:
  PgmScanner(Source source, std::uint64_t offset) : source_(std::move(source)), start_(offset) {}

  [[nodiscard]] std::uint64_t offset() const { return start_ + used_; }

  bool at_end() {
    while (at_space()) skip_one_space();
    return peek() == end;
  }

  /// Nothing if the next word is not a number up to `most`.
  std::optional<std::uint64_t> number(std::uint64_t most) {
    if (at_end()) return std::nullopt;
    std::uint64_t value = 0;
    for (; peek() != end && !at_space(); ++used_) {
      if (peek() < '0' || peek() > '9') return std::nullopt;
      value = value * 10 + (peek() - '0');
      if (value > most) return std::nullopt;
    }
    return value;
  }

  /// A comment, with its line end, counts as one space.
  void skip_one_space() {
    if (peek() == '#') {
      while (peek() != '\n' && peek() != '\r' && peek() != end) ++used_;
    }
    if (peek() != end) ++used_;
  }

 private:
  static constexpr int end = -1;

  int peek() {
    if (used_ == block_.size()) {
      start_ += std::exchange(used_, 0);
      block_ = source_.peek(start_, std::uint64_t{1} << 16);
    }
    return block_.empty() ? end : static_cast<unsigned char>(block_[used_]);
  }

  bool at_space() {
    const int c = peek();
    return c == ' ' || c == '#' || (c >= '\t' && c <= '\r');
  }

  Source source_;
  std::string block_;
  std::uint64_t start_;
  std::size_t used_ = 0;
};

class PlainPgmReader final : public Reader {
 public:
  PlainPgmReader(Source source, const Layout& layout, std::uint64_t offset, std::uint64_t maxval)
      : Reader(layout), source_(std::move(source)), offset_(offset), maxval_(maxval) {
    // A sample takes a digit and a space at least, and the last one needs no space.
    if (layout.size() > (source_.size() - offset + 1) / 2) {
      refuse("it is truncated: {} bytes cannot hold a {} image", source_.size(), layout.text());
    }
  }

  void read_page(std::uint64_t /*page*/, std::byte* to) const override {
    PgmScanner scanner(source_, offset_);
    const std::uint64_t count = layout().size();
    for (std::uint64_t i = 0; i < count; ++i) {
      if (scanner.at_end()) refuse("it is truncated after {} of {} samples", i, count);
      const std::optional<std::uint64_t> value = scanner.number(maxval_);
      if (!value) {
        const std::uint64_t pixel = layout().channels ? i / 3 : i;
        refuse("row {}, column {} is not a number from 0 to the maxval, {}",
               pixel / layout().shape[1] + 1, pixel % layout().shape[1] + 1, maxval_);
      }
      const auto sample = static_cast<std::uint16_t>(*value);
      if (layout().dtype == DType::u8) {
        to[i] = static_cast<std::byte>(sample);
      } else {
        std::memcpy(to + i * sizeof sample, &sample, sizeof sample);
      }
    }
    if (!scanner.at_end()) refuse("it holds more than the {} samples that its header gives", count);
  }

 private:
  Source source_;
  std::uint64_t offset_;
  std::uint64_t maxval_;
};

std::uint64_t header_field(PgmScanner& scanner, std::string_view field, std::uint64_t least,
                           std::uint64_t most) {
  if (scanner.at_end()) refuse("it is truncated: its PGM header has no {}", field);
  const std::optional<std::uint64_t> value = scanner.number(most);
  if (!value || *value < least) {
    refuse("the {} in its PGM header must be a number from {} to {}", field, least, most);
  }
  return *value;
}

std::unique_ptr<Reader> open_binary_pgm(const Source& source, const Layout& layout,
                                        std::uint64_t offset) {
  // One space ends the header, so a line feed after it is a sample, unless that leaves a byte over.
  if (source.peek(offset - 1, 2) == "\r\n" && source.size() - offset > layout.bytes()) ++offset;
  auto reader =
      std::make_unique<PayloadReader>(source, layout, PayloadEncoding{offset, std::endian::big});
  if (!PgmScanner(source, offset + layout.bytes()).at_end()) {
    refuse("it holds more than the one {} image that its header gives", layout.text());
  }
  return reader;
}

}  // namespace

std::unique_ptr<Reader> open_pgm(const Source& source) {
  const std::string magic = source.peek(0, 2);
  const bool plain = magic == "P2" || magic == "P3";
  const bool colour = magic == "P3" || magic == "P6";
  if (!plain && !colour && magic != "P5") {
    refuse("it starts with {}, but a PGM starts with P2 or P5, and a PPM with P3 or P6",
           excerpt(magic));
  }
  constexpr std::uint64_t longest_side = std::numeric_limits<std::uint32_t>::max();
  PgmScanner scanner(source, magic.size());
  const std::uint64_t cols = header_field(scanner, "width", 0, longest_side);
  const std::uint64_t rows = header_field(scanner, "height", 0, longest_side);
  const std::uint64_t maxval = header_field(scanner, "maxval", 1, 65535);
  scanner.skip_one_space();

  const Layout layout =
      image_layout(maxval < 256 ? DType::u8 : DType::u16, rows, cols, colour ? 3 : 1);
  if (!plain) return open_binary_pgm(source, layout, scanner.offset());
  return std::make_unique<PlainPgmReader>(source, layout, scanner.offset(), maxval);
}

}  // namespace yoke::io

#include "io/formats/npy.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "io/base/message.hpp"
#include "io/formats/payload.hpp"
#include "yoke/detail/number.hpp"

namespace yoke::io {
namespace {

/// NumPy's own reader stops at 10,000 bytes and 64 axes.
constexpr std::uint64_t max_npy_header = std::uint64_t{1} << 20;
constexpr std::size_t max_axes = 64;

/// Reads the few Python literals that a header holds.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(excerpt(token));
  }

  /// Steps over the comma after an item, and says whether `close` ends the items.
  bool closes(std::string_view close) {
    if (accept(",")) return accept(close);
    expect(close);
    return true;
  }

  std::string_view string() {
    accept("u");  // Python 2 marks Unicode strings.
    const std::size_t end = accept("'")    ? rest_.find('\'')
                            : accept("\"") ? rest_.find('"')
                                           : std::string_view::npos;
    if (end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  std::vector<std::uint64_t> shape() {
    std::vector<std::uint64_t> lengths;
    expect("(");
    for (bool done = accept(")"); !done; done = closes(")")) {
      if (lengths.size() == max_axes) refuse("its shape has over {} axes, the limit", max_axes);
      lengths.push_back(length());
    }
    return lengths;
  }

 private:
  std::uint64_t length() {
    skip_spaces();
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    if (digits.empty()) fail("the size of an axis, 0 or more,");
    const std::optional<std::uint64_t> value = detail::read_number<std::uint64_t>(digits);
    if (!value) refuse("the size of an axis overflows 64 bits");
    rest_.remove_prefix(digits.size());
    accept("L");  // Python 2 marks long integers.
    return *value;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    refuse("its .npy header is malformed: expected {} at {}", wanted, excerpt(rest_));
  }

  std::string_view rest_;
};

struct NpyFields {
  std::string_view descr;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
};

NpyFields parse_fields(std::string_view header) {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<std::vector<std::uint64_t>> shape;
  HeaderParser literals(header);
  literals.expect("{");
  for (bool done = literals.accept("}"); !done; done = literals.closes("}")) {
    const std::string_view key = literals.string();
    literals.expect(":");
    if (key == "descr") {
      if (literals.accept("["))
        refuse("record (structured) types are not supported; save one field");
      descr = literals.string();
    } else if (key == "fortran_order") {
      fortran_order = literals.boolean();
    } else if (key == "shape") {
      shape = literals.shape();
    } else {
      refuse("its .npy header has the unknown key {}", excerpt(key));
    }
  }
  if (!descr || !fortran_order || !shape) {
    refuse("its .npy header needs all of descr, fortran_order and shape");
  }
  return {*descr, *fortran_order, *shape};
}

/// Such as "f8".
std::string type_code(DType dtype) { return name(dtype).front() + std::to_string(size_of(dtype)); }

std::string_view unsupported_kind(std::string_view code) {
  if (code.starts_with('c')) return "complex numbers";
  if (code.starts_with('V')) return "records";
  if (code.starts_with('O')) return "Python objects";
  if (code.starts_with('S') || code.starts_with('U')) return "strings";
  if (code.starts_with('M') || code.starts_with('m')) return "dates and times";
  return "elements of this type";
}

std::pair<DType, Stored> parse_type(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (code == "b1" || code == "?") return {DType::u8, Stored::boolean};
  if (code == "f2") return {DType::f32, Stored::half};
  for (const DType dtype : all_dtypes) {
    if (code == type_code(dtype)) return {dtype, Stored::as_is};
  }
  refuse("{} ({}) are not supported", unsupported_kind(code), excerpt(descr));
}

/// The header's text, and the offset of the byte after it.
std::pair<std::string, std::uint64_t> read_header(const Source& source) {
  const std::string lead = source.peek(0, 12);
  if (!lead.starts_with(npy_magic)) refuse("it does not start with the .npy magic string");
  if (lead.size() < 12) refuse("it is truncated inside its .npy header");
  const auto byte = [&](std::size_t at) {
    return std::uint64_t{static_cast<std::uint8_t>(lead[at])};
  };
  if (byte(6) < 1 || byte(6) > 3) refuse(".npy version {}.{} is not supported", byte(6), byte(7));

  const std::size_t start = byte(6) == 1 ? 10 : 12;
  const std::uint64_t length = number_in(lead.substr(8, start - 8), std::endian::little);
  if (length > max_npy_header) {
    refuse("its .npy header has {} bytes; the limit is {}", length, max_npy_header);
  }
  if (start + length > source.size()) refuse("it is truncated inside its .npy header");
  return {source.peek(start, length), start + length};
}

}  // namespace

std::unique_ptr<Reader> open_npy(const Source& source) {
  const auto [header, offset] = read_header(source);
  const NpyFields fields = parse_fields(header);
  const auto [dtype, stored] = parse_type(fields.descr);
  const std::endian endian = fields.descr.starts_with('>') ? std::endian::big : std::endian::little;
  auto reader = std::make_unique<PayloadReader>(
      source, Layout{dtype, fields.shape},
      PayloadEncoding{offset, endian, stored, fields.fortran_order});
  reader->remarks.half = stored == Stored::half;
  if (stored == Stored::boolean) reader->unread = "its type, bool";
  const std::uint64_t end = offset + reader->layout().bytes() / (stored == Stored::half ? 2 : 1);
  if (source.peek(end, npy_magic.size()) == npy_magic) {
    reader->remarks.notes.emplace_back(
        "more arrays follow its first, which alone is read, as by numpy.load");
    reader->unread = "its other arrays";
  }
  return reader;
}

std::string npy_header(const Layout& layout) {
  std::string axes;
  for (const std::uint64_t length : layout.shape) {
    axes += fmt::format("{}{}", axes.empty() ? "" : ", ", length);
  }
  if (layout.shape.size() == 1) axes += ',';
  const std::string fields =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                  size_of(layout.dtype) == 1 ? '|' : '<', type_code(layout.dtype), axes);

  // The format asks for elements that start at a multiple of 64 bytes.
  constexpr std::size_t lead = 10;
  const std::size_t length = (lead + fields.size() + 64) / 64 * 64 - lead;
  std::string header(npy_magic);
  header += {'\1', '\0', static_cast<char>(length & 0xffU), static_cast<char>(length >> 8U)};
  header += fields;
  header.resize(lead + length - 1, ' ');
  return header + '\n';
}

}  // namespace yoke::io
